"""What is used of Ultralytics. Import it only from here, which undoes its patch of Pillow.

With that patch, any file that is not a picture sets off an attempt to install a package.
"""

from PIL import Image
from ultralytics import YOLO
from ultralytics.data.augment import LetterBox
from ultralytics.nn.modules import C2PSA, SPPF, C3k2, Conv, Detect
from ultralytics.utils import patches
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.metrics import compute_ap
from ultralytics.utils.nms import non_max_suppression

__all__ = [
    "C2PSA",
    "SPPF",
    "YOLO",
    "C3k2",
    "Conv",
    "Detect",
    "LetterBox",
    "compute_ap",
    "non_max_suppression",
    "v8DetectionLoss",
]

Image.open = patches._image_open
