"""What the senses differ in, as far as teaching goes. The web process imports this."""

from ml.datasets import BACKGROUND
from ml.motion.classes import FALL, NOT_WORN, OTHER
from ml.steps.methods import UNKNOWN
from ml.tools.classes import PERSON

SENSES = ("sound", "motion", "steps", "tools", "excavation")
BOX_SENSES = ("tools", "excavation")
RESERVED = (BACKGROUND, OTHER, NOT_WORN, FALL, UNKNOWN, PERSON)  # no class can be called these
MOST_CLASSES, LONGEST_LABEL = 100, 60
