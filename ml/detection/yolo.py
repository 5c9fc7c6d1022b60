"""What is used of Ultralytics. Import it only from here, which undoes its patch of Pillow.

With that patch, any file that is not a picture sets off an attempt to install a package.
"""

from PIL import Image
from ultralytics import YOLO
from ultralytics.nn.modules import C2PSA, SPPF, C3k2, Conv, Detect
from ultralytics.utils import patches
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.metrics import compute_ap

__all__ = [
    "C2PSA",
    "SPPF",
    "YOLO",
    "C3k2",
    "Conv",
    "Detect",
    "compute_ap",
    "v8DetectionLoss",
]

Image.open = patches._image_open
