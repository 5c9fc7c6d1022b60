"""Each network on a GPU, and in PyTorch on one thread of the CPU: `make gpu`.

The input is simulated. A time is for one example, with the copying to and from the GPU.
"""

import platform
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from timeit import repeat

import numpy as np
import safetensors.numpy
import torch

from ml import cards, devices, runtime
from ml.engines.pytorch import Engine
from ml.motion import features, recognising, signals
from ml.simulate import examples, procedures, site, sounds, tools, wrists
from ml.sound import analyse
from ml.spans import Span
from ml.steps import features as joints
from ml.tools import crops, scenes

STEPS = Path("apps/overview/demo/inputs/steps")
BATCHES = (1, 4, 16, 64, 256)
COUNT = 4  # of different examples

Case = tuple[str, cards.Model, str, list[runtime.Inputs]]


def cases(rng: np.random.Generator) -> Iterator[Case]:
    voices = list(sounds.VOICES)[:COUNT]
    heard = [analyse._inputs(sounds.site([Span(each, 5, 40)], 65.28, rng)) for each in voices]
    yield "Sound, 65 s", cards.starter("sound"), "sound", heard

    spec = signals.Spec(**(model := cards.starter("motion")).card.input)
    worn = wrists.worn([(move, spec.window_s) for move in wrists.MOVES], spec.rate_hz, rng)
    windows = worn[:, 1:].astype(np.float32).reshape(-1, spec.length, 3)[:COUNT]
    scales = safetensors.numpy.load_file(model.folder / cards.WEIGHTS)[recognising.SCALES]
    given = features.of(windows, spec, np.zeros((COUNT, 3), np.float32), scales)
    yield f"Wearables, {spec.window_s} s", model, "motion", list(zip(given))

    frames = examples.trench((512, 288), waits_s=1).frames(rng, site.ground(rng, (512, 288)), 0.5)
    seen = list(zip(islice(frames, COUNT)))
    yield "Excavation detector, 512 x 288", cards.starter("excavation"), "detection", seen

    source = scenes.Scenes([], [], list(scenes.rendered(20)), tools.LABELS)
    floors = [source.pasted(rng, (640, 480)) for _ in range(COUNT)]
    model = cards.starter("tools")
    yield "Tool detector, 640 x 480", model, "detection", [[each.pixels] for each in floors]
    cut = [[crops.cut(each.pixels, box)] for each in floors for box in each.boxes.xyxy]
    yield "Tool classifier, 224 x 224", model, "tools", cut[:COUNT]

    runs = (joints.motion(procedures.acted(rng, procedures.ORDER * 30)[0]) for _ in range(COUNT))
    pieces = [[joints.channels(each.places, each.travel)[:3160]] for each in runs]
    yield f"Work steps, {len(pieces[0][0]):,} frames", cards.load(STEPS, "steps"), "steps", pieces


def batch(some: list[runtime.Inputs], size: int) -> runtime.Inputs:
    return [np.stack(each)[np.arange(size) % len(some)] for each in zip(*some, strict=True)]


def each_ms(engine: Engine, inputs: runtime.Inputs, times: int) -> str:
    """The median, after two runs to warm up."""
    taken_s = repeat(lambda: engine(inputs), number=1, repeat=times + 2)[2:]
    return f"{median(taken_s) * 1000 / len(inputs[0]):.3g}"


def row(name: str, model: cards.Model, part: str, some: list[runtime.Inputs]) -> Iterator[str]:
    network = runtime.Saved(model, f"ml.{part}.export").module()
    cpu, gpu = Engine(network, False, "cpu"), Engine(network, part in ("detection", "tools"))
    yield from (name, each_ms(cpu, batch(some, 1), 5))
    for size in BATCHES:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        try:
            ms = each_ms(gpu, batch(some, size), 15)
            yield f"{ms} ({torch.cuda.max_memory_allocated() / 1e6:,.0f})"
        except MemoryError:
            yield "does not fit"
    pairs = zip(gpu(every := batch(some, COUNT)), cpu(every), strict=True)
    yield f"{max(np.linalg.norm(x - truth) / np.linalg.norm(truth) for x, truth in pairs):.0e}"


if __name__ == "__main__":
    if not devices.is_cuda():
        sys.exit(devices.problem() or "This needs an NVIDIA GPU.")
    torch.set_num_threads(1)
    print(f"{devices.name()}, PyTorch {torch.__version__}, Python {platform.python_version()}")
    print("Milliseconds an example, and in brackets the peak of GPU memory in MB.\n")
    heads = ["Network", "CPU", *(f"Batch of {size}" for size in BATCHES), "Relative error"]
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    for case in cases(np.random.default_rng(0)):
        print("|", " | ".join(row(*case)), "|", flush=True)
