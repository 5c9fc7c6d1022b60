"""PyTorch stands in for a GPU with the CPU, on which the same engine runs."""

import os
import sys

import numpy as np
import pytest
import torch

from ml import cards, devices, runtime, training
from ml.engines import pytorch
from ml.errors import BadInputError
from ml.excavation import analyse as digging
from ml.excavation import guard
from ml.exporting import Export
from ml.media import video
from ml.simulate import procedures
from ml.sound import analyse
from ml.steps import features, recognising
from tests import sounds

# For each export, its sense and one example's inputs.
EXPORTS = {
    "sound": ("sound", [((128, 513), np.float32), ((7, 8, 96), np.float32)]),
    "motion": ("motion", [((125, 8), np.float32)]),
    "detection": ("tools", [((64, 96, 3), np.uint8)]),
    "tools": ("tools", [((224, 224, 3), np.uint8)]),
}
needs_cuda = pytest.mark.skipif(not devices.is_cuda(), reason=devices.problem() or "no NVIDIA GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])


class Greedy(torch.nn.Module):
    """It doubles its input. For more than three examples it first asks for a petabyte."""

    def forward(self, x):
        return x + x, x.new_empty(2**48 if len(x) > 3 else len(x))


@pytest.fixture
def device():
    return "cpu"


@pytest.fixture
def sizes(device, monkeypatch):
    """Of each batch that the engine is given."""
    sizes = []

    class Counting(pytorch.Engine):
        def __init__(self, network, is_half):
            super().__init__(network, is_half and device == "cuda", device)  # it is slow on a CPU

        def __call__(self, inputs):
            sizes.append(len(inputs[0]))
            return super().__call__(inputs)

    monkeypatch.setattr(devices, "is_cuda", lambda: True)
    monkeypatch.setattr(pytorch, "Engine", Counting)
    return sizes


def greedy():
    return runtime.Session(Export(Greedy(), {}))


@on_each_device
def test_a_batch_is_halved_until_it_fits_and_then_stays_so(sizes):
    rows = np.arange(20, dtype=np.float32)[:, None]
    assert [y[0] for y, _ in greedy().run_each(zip(rows))] == list(range(0, 40, 2))
    assert sizes == [16, 8, 4, *[2] * 10]


def test_only_one_shape_goes_together_and_damage_loses_nothing_before_it(sizes):
    def damaged():
        yield from ([np.ones(length, np.float32)] for length in (1, 1, 5, 5, 5))
        raise BadInputError

    lengths = []
    with pytest.raises(BadInputError):
        lengths += (len(y) for y, _ in greedy().run_each(damaged()))
    assert lengths == [1, 1, 5, 5, 5] and sizes == [2, 3]


@on_each_device
@pytest.mark.parametrize("name", EXPORTS)
def test_a_batch_on_the_device_agrees_with_openvino_on_each_alone(name, sizes, monkeypatch):
    sense, inputs = EXPORTS[name]
    saved, rng = runtime.Saved(cards.starter(sense), f"ml.{name}.export"), np.random.default_rng(0)
    scales = {np.uint8: 255, np.float32: 1}
    examples = [
        [(rng.random(shape) * scales[kind] / n).astype(kind) for shape, kind in inputs]
        for n in (1, 3, 9)
    ]
    together = list(
        runtime.Session(saved, is_half=name in ("detection", "tools")).run_each(examples)
    )
    monkeypatch.setattr(devices, "is_cuda", lambda: False)
    alone = list(runtime.Session(saved).run_each(examples))
    for at in range(len(alone[0])):
        ours, theirs = (np.array([each[at] for each in its]) for its in (together, alone))
        # Where a CPU has bfloat16, OpenVINO uses it.
        assert abs(ours - theirs).mean() < 0.2 * abs(theirs - theirs[[1, 2, 0]]).mean()
    assert sizes == [3]


def test_half_precision_takes_and_gives_floats_and_leaves_the_network_as_it_was():
    layer, rows = torch.nn.Linear(8, 8), np.random.default_rng(0).random((4, 8), np.float32)
    (half,), (whole,) = (pytorch.Engine(layer, each, "cpu")([rows]) for each in (True, False))
    assert half.dtype == np.float32 and 0 < abs(half - whole).max() < 0.01 and layer.training


@on_each_device
def test_windows_of_sound_go_together_and_keep_their_places_round_a_silence(sizes, monkeypatch):
    monkeypatch.setattr(analyse, "_WINDOW", 128 * analyse.FRAME)
    monkeypatch.setattr(analyse, "_session", analyse._session.__wrapped__)
    samples = sounds.site(duration_s=55)
    samples[18 * sounds.RATE : 34 * sounds.RATE] = 0
    found = analyse.listener(cards.starter("sound")).spans(samples)
    hammering = [(s.start_s, s.end_s) for s in found if s.label == "jackhammer"]
    np.testing.assert_allclose(hammering, [(5, 15), (34, 40)], atol=1.5)
    assert sizes == [1, 3, 1]


@on_each_device
def test_frames_of_a_video_go_together_and_keep_their_own_boxes(sizes, rendered, monkeypatch):
    frames = [each for each in video.frames(rendered("dig")) if each[0] in (0, 9, 12)]

    def buckets():
        seen = digging.sights(frames, cards.starter("excavation"), [])
        return np.array([each.boxes.of(["bucket"]).xyxy[0] for each in seen])

    monkeypatch.setattr(guard, "_eyes", guard._eyes.__wrapped__)
    together = buckets()
    monkeypatch.setattr(devices, "is_cuda", lambda: False)
    np.testing.assert_allclose(together, buckets(), atol=0.02)
    assert sizes[0] == 3 and np.ptp(together, 0).max() > 0.04


@on_each_device
def test_pieces_of_a_long_run_go_together_with_no_seam(sizes, figures_model, monkeypatch):
    monkeypatch.setattr(recognising, "_loaded", recognising._loaded.__wrapped__)
    (recogniser,) = recognising.of(cards.load(figures_model, "steps")).parts
    motion = features.motion(
        procedures.acted(np.random.default_rng(0), procedures.ORDER * 4, 10)[0]
    )
    whole = recogniser.chances(motion)
    monkeypatch.setattr(recognising, "_PIECE", 100)
    np.testing.assert_allclose(recogniser.chances(motion), whole, atol=1e-3)
    assert sizes[0] == 2 and max(sizes) > 2


def test_gradients_of_parts_that_fit_add_up_to_those_of_the_batch():
    layer, sizes = torch.nn.Linear(3, 1).to(training.DEVICE), []
    optimiser, rows = torch.optim.SGD(layer.parameters()), torch.arange(33.0).reshape(11, 3)

    def gradient(parts, most):
        def loss_of(some):
            sizes.append(len(some))
            if len(some) > most or len(sizes) == 4:  # once, when a part has already been added
                raise torch.OutOfMemoryError
            return layer(some).square().mean()

        parts.backward(optimiser, loss_of, rows)
        return layer.weight.grad.clone()

    whole, parts = gradient(training.Parts(), 11), training.Parts()
    torch.testing.assert_close(gradient(parts, 5), whole)
    assert sizes == [11, 11, 5, 5, 2, 2, 2, 2, 2, 1]
    with pytest.raises(torch.OutOfMemoryError):
        gradient(parts, 0)
    assert sizes[10:] == [2, 1]


@pytest.mark.parametrize(
    ("gpu", "trial", "name", "mend"),
    [
        ("", "pass", "CPU", "Install NVIDIA's driver"),
        ("NVIDIA L4", "exit('No cuDNN')", "CPU", "NVIDIA L4: No cuDNN. They need"),
        ("NVIDIA L4", "pass", "CUDA: NVIDIA L4", ""),
    ],
)
def test_a_gpu_is_named_only_if_it_works(gpu, trial, name, mend, monkeypatch, tmp_path):
    (card := tmp_path / "0000:01:00.0").mkdir()
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030200\n")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "problem", devices.problem.__wrapped__)
    monkeypatch.setattr(devices, "_PCI", tmp_path)
    monkeypatch.setattr(devices, "_gpu", lambda: gpu)
    monkeypatch.setattr(devices, "_TRIAL", [sys.executable, "-I", "-c", trial])
    assert devices.name() == name
    assert mend in devices.problem() and bool(mend) == bool(devices.problem())
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert not devices.problem()


@pytest.mark.parametrize(
    ("size", "asked", "visible"), [(10, None, "-1"), (10, "0", "0"), (6 * 10**7, None, None)]
)
def test_little_input_does_not_wait_for_a_gpu_unless_asked(
    size, asked, visible, monkeypatch, tmp_path
):
    monkeypatch.setattr(os, "environ", {"CUDA_VISIBLE_DEVICES": asked} if asked else {})
    for name in "ab":
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
    devices.choose_for([tmp_path / "missing", tmp_path])
    assert os.environ.get("CUDA_VISIBLE_DEVICES") == visible
