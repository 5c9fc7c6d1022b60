"""The classifier, for the runtime."""

import torch

from ml.cards import Model
from ml.exporting import Export
from ml.tools import classifier
from ml.tools.crops import SIDE_PX


def load(model: Model) -> Export:
    crops = torch.zeros(1, SIDE_PX, SIDE_PX, 3, dtype=torch.uint8)
    return Export(classifier.load(model), {"crops": crops})
