"""Where a network's weights come from and go to."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch

from ml import cards
from ml.sound import features
from ml.sound.network import PLACE, Crnn, Shape
from ml.teaching import adapter

TRUNK_FILE = "crnn_audioset_teacher2.npz"
TRUNK_CREDIT = {
    "name": "AudioSet-pretrained CRNN",
    "by": "Heinrich Dinkel, Shuai Wang, Xuenan Xu, Mengyue Wu and Kai Yu (Datadriven-GPVAD)",
    "licence": "MIT",
}
# A class's output starts as the AudioSet output that is nearest to it.
_NEAREST = {
    "chainsaw": "Chainsaw",
    "drilling": "Drill",
    "engine": "Idling",
    "grinding": "Power_tool",
    "hammering": "Hammer",
    "hand_saw": "Sawing",
    "jackhammer": "Jackhammer",
    "power_saw": "Power_tool",
    "reversing_beeper": "Reversing_beeps",
    "welding": "Sizzle",
}
_PER_CLASS = ("head.", "beats_to_head.")


def random(labels: Sequence[str], shape: Shape) -> Crnn:
    network = Crnn(len(labels), shape)
    network.mel.copy_(torch.from_numpy(features.mel_filters()))
    torch.nn.init.constant_(network.head.bias, -3)
    return network


def from_trunk(folder: Path, labels: Sequence[str], shape: Shape) -> Crnn:
    network = random(labels, shape)
    with np.load(folder / TRUNK_FILE) as trunk:
        state = {name.replace(".block", ""): torch.from_numpy(trunk[name]) for name in trunk}
    network.load_state_dict(network.state_dict() | state)
    audioset = (folder / "classes.txt").read_text().split()
    for row, label in enumerate(labels):
        if label in _NEAREST:
            nearest = audioset.index(_NEAREST[label])
            network.head.weight.data[row] = state["outputlayer.weight"][nearest]
            network.head.bias.data[row] = state["outputlayer.bias"][nearest] + 1
    return network


def from_parent(parent: cards.Model, labels: Sequence[str]) -> Crnn:
    """The parent's network, with outputs added for the classes that it lacks."""
    old = load(parent)
    network, rows = random(labels, old.shape), [labels.index(x) for x in parent.card.labels]
    state = network.state_dict()
    for name, tensor in old.state_dict().items():
        state[name][rows if name.startswith(_PER_CLASS) else ...] = tensor
    return network


def load(model: cards.Model) -> Crnn:
    content = (model.folder / cards.WEIGHTS).read_bytes()
    network = decode(content, len(model.card.own_labels), Shape(**model.card.network))
    network.adapter = adapter.load(model, PLACE)
    return network


def decode(content: bytes, classes: int, shape: Shape) -> Crnn:
    network = Crnn(classes, shape)
    stored = safetensors.torch.load(content)
    network.load_state_dict({name: stored[name] for name in network.state_dict()})
    return network.eval()


def encode(network: Crnn, memory: dict[str, Any]) -> bytes:
    """Half precision, but for the variances, which can pass its largest number."""
    state = {
        name: (x.half() if x.is_floating_point() and "running_var" not in name else x)
        for name, x in network.state_dict().items()
    }
    arrays = {name: x.cpu().contiguous().numpy() for name, x in state.items()}
    return safetensors.numpy.save(arrays | memory)
