"""How fast a sound beats, which the spectrogram is too coarse to show.

A breaker strikes 10 to 30 times a second and an idling engine fires about as often, while a fan
of the same colour does neither. At 50 spectra a second those beats blur or alias.
"""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ml.media.audio import SAMPLE_RATE_HZ, Samples
from ml.sound.features import FRAME, power_of

CHANNELS, RATES = 7, 96
STRIDE = 4  # output frames for each column

_BAND_EDGES = (0, 3, 8, 18, 36, 58)  # in bins of 125 Hz
_BANDS = np.eye(5, dtype=np.float32).repeat(np.diff(_BAND_EDGES), 1)
_ENVELOPE_HOP = 64
_BASS_RATE_HZ = 500


def rhythm(samples: Samples) -> NDArray[np.float32]:
    """(samples,) -> (7, columns, 96), each column from the second around it. Level does not matter.

    Channels 0 to 4: the spectrum of five bands' envelopes, from 1 to 94 Hz.
    Channels 5 and 6: the sound's own spectrum, from 1 to 188 Hz in steps of 1 Hz.
    """
    samples = np.pad(samples, (0, -len(samples) % (FRAME * STRIDE)), mode="reflect")
    columns = len(samples) // (FRAME * STRIDE)

    short = _power(_windows(samples, 2 * _ENVELOPE_HOP, _ENVELOPE_HOP))[:, : _BAND_EDGES[-1]]
    envelopes = np.sqrt(_BANDS @ short.T)
    swings = _windows(envelopes, 256, envelopes.shape[1] // columns)
    swings = swings / (swings.mean(axis=-1, keepdims=True) + 1e-6) - 1
    beats = np.log(_power(swings)[..., 1 : RATES + 1] + 0.3)

    bass = soxr.resample(samples, SAMPLE_RATE_HZ, _BASS_RATE_HZ, "LQ")
    lines = _power(_windows(bass, 512, len(bass) // columns))[:, 1 : 2 * RATES + 1]
    loudness = np.square(samples).reshape(columns, -1).mean(axis=1, keepdims=True)
    lines = np.log(lines / (lines.mean(axis=1, keepdims=True) + loudness / 2 + 1e-12) + 1e-3) + 2
    return np.concatenate([beats, np.stack(np.hsplit(lines, 2))], dtype=np.float32)


def _windows(signal: NDArray[np.float32], size: int, hop: int) -> NDArray[np.float32]:
    """Along the last axis, centred on each hop."""
    edge = (size - hop) // 2
    padded = np.pad(signal, [(0, 0)] * (signal.ndim - 1) + [(edge, edge)], mode="reflect")
    return sliding_window_view(padded, size, axis=-1)[..., ::hop, :]


def _power(windows: NDArray[np.float32]) -> NDArray[np.float32]:
    size = windows.shape[-1]
    return power_of(windows, np.hanning(size).astype(np.float32), size)
