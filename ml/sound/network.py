"""The paper's CRNN, with a side branch for rhythm and the trunk's AudioSet outputs kept."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.sound import features, rhythm
from ml.teaching.adapter import Adapter, Place

PLACE = Place()
AUDIOSET_CLASSES = 527
_FLOOR = 1e-8
_WIDTH = 128
_LOWER = 5  # the first three blocks, with their pools: four fifths of the work


@dataclass(frozen=True)
class Shape:
    """Which parts there are. The paper's network has no rhythm branch; its ablations lack more."""

    cnn: bool = True
    gru: bool = True
    rhythm: bool = True


def _block(channels_in: int, channels_out: int) -> nn.Sequential:
    convolution = nn.Conv2d(channels_in, channels_out, 3, padding=1, bias=False)
    return nn.Sequential(nn.BatchNorm2d(channels_in), convolution, nn.LeakyReLU(0.1))


class L4Pool(nn.Module):
    """As `nn.LPPool2d(4, size)`, but much faster, and with a finite gradient at zero."""

    def __init__(self, time: int, frequency: int) -> None:
        super().__init__()
        self.size = (time, frequency)

    def forward(self, x: Tensor) -> Tensor:
        mean = functional.avg_pool2d(x.pow(2).pow(2), self.size).float()
        return (mean * (self.size[0] * self.size[1]) + 1e-12).sqrt().sqrt()


class Crnn(nn.Module):
    mel: Tensor

    def __init__(self, classes: int, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.adapter: Adapter | None = None
        self.register_buffer("mel", torch.zeros(features.FFT // 2 + 1, features.HEARD_BANDS))
        self.features = nn.Sequential(
            *(_block(1, 32), L4Pool(2, 4)),
            *(_block(32, _WIDTH), _block(_WIDTH, _WIDTH), L4Pool(2, 4)),
            *(_block(_WIDTH, _WIDTH), _block(_WIDTH, _WIDTH), L4Pool(1, 4)),
        )
        self.gru = nn.GRU(_WIDTH, _WIDTH, bidirectional=True, batch_first=True)
        self.outputlayer = nn.Linear(2 * _WIDTH, AUDIOSET_CLASSES)
        self.head = nn.Linear(2 * _WIDTH, classes)
        self.beats = nn.Sequential(
            *(nn.Conv2d(rhythm.CHANNELS, 24, (1, 7), padding=(0, 3)), nn.ReLU()),
            nn.AvgPool2d((3, 1), 1, (1, 0), count_include_pad=False),
            *(nn.Conv2d(24, 24, (1, 5), padding=(0, 2)), nn.ReLU(), nn.MaxPool2d((1, 12))),
        )
        # These start at zero, so that at first the network is the trunk and nothing else.
        self.beats_to_gru = nn.Linear(2 * rhythm.RATES, _WIDTH)
        self.beats_to_head = nn.Linear(2 * rhythm.RATES, classes)
        for parameter in (*self.beats_to_gru.parameters(), *self.beats_to_head.parameters()):
            nn.init.zeros_(parameter)

    def levels(self, mel_power: Tensor) -> Tensor:
        unheard = (0, features.BANDS - features.HEARD_BANDS)
        return torch.log(functional.pad(mel_power, unheard) + _FLOOR)[:, None]

    def lower_parameters(self) -> Iterator[nn.Parameter]:
        return self.features[:_LOWER].parameters()

    def lower(self, mel_power: Tensor) -> Tensor:
        """(batch, 4 x frames, 54) -> what `upper` takes. Kept apart so that it can be cached."""
        x = self.levels(mel_power)
        if not self.shape.cnn:  # pairs of spectra, averaged, go straight to the GRU
            return functional.avg_pool2d(self.features[0][0](x), (2, 1))  # type: ignore[index]
        with _quick(x):
            return self.features[:_LOWER](x)

    def upper(self, x: Tensor, beats: Tensor, joined: int = 1) -> tuple[Tensor, Tensor]:
        """Logits for each frame: (batch, frames, classes), and (batch, frames, 527)."""
        *_, logits, heard = self._stages(x, beats, joined)
        return logits, self.outputlayer(heard)

    def described(self, x: Tensor, beats: Tensor, joined: int = 1) -> tuple[Tensor, Tensor]:
        """Each frame's features for an adapter, and its logits."""
        middle, beats, logits, heard = self._stages(x, beats, joined)
        near = torch.cat([x.float().mean(3).log1p(), middle.transpose(1, 2)], 1)
        near = functional.avg_pool1d(near, 13, 1, 6, count_include_pad=False).transpose(1, 2)
        return torch.cat([heard, near, beats], 2), logits

    def _stages(self, x: Tensor, beats: Tensor, joined: int) -> tuple[Tensor, ...]:
        """What the convolutions give, the rhythm, the logits, and what the GRU gives.

        The GRU hears `joined` examples end to end, so that short ones can teach it to let go.
        """
        if self.shape.cnn:
            with _quick(x):
                x = self.features[_LOWER:](x)[..., 0].transpose(1, 2)
        else:
            x = x.reshape(x.shape[0], -1, _WIDTH)
        x = middle = functional.dropout(x.float(), 0.3, self.training)
        direct: Tensor | int = 0
        if self.shape.rhythm:
            beats = self.beats(beats / 3).transpose(1, 2).flatten(2)
            beats = functional.dropout(beats, 0.2, self.training)
            beats = beats.repeat_interleave(rhythm.STRIDE, dim=1)
            x, direct = x + self.beats_to_gru(beats), self.beats_to_head(beats)
        else:
            beats = x[..., :0]
        if self.shape.gru:
            runs = x.reshape(-1, joined * x.shape[1], _WIDTH)
            x = self.gru(runs)[0].reshape(-1, x.shape[1], 2 * _WIDTH)
        else:
            x = torch.cat([x, x], dim=-1)
        return middle, beats, self.head(x) + direct, x

    def forward(self, power: Tensor, beats: Tensor) -> Tensor:
        """Spectra (batch, 4 x frames, 513) and rhythm -> scores (batch, frames, classes)."""
        x = self.lower(power @ self.mel)
        logits = (
            self.adapter(*self.described(x, beats)) if self.adapter else self.upper(x, beats)[0]
        )
        return logits.sigmoid()


def clip_scores(scores: Tensor) -> Tensor:
    """The paper's pooling for weak labels, over frames: sum(p^2) / sum(p)."""
    return (scores * scores).sum(dim=1) / (scores.sum(dim=1) + 1e-7)


def _quick(x: Tensor) -> AbstractContextManager[object]:
    """Training convolves in bfloat16 where the hardware has it. The runtime never does."""
    if x.is_cuda:
        native = torch.cuda.is_bf16_supported()
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    is_running = torch.jit.is_tracing() or torch.is_inference_mode_enabled()
    return torch.autocast(x.device.type, torch.bfloat16, native and not is_running)
