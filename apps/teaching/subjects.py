"""The five senses as the Teach pages speak of them, and how much each needs to learn from."""

from dataclasses import dataclass

from ml.teaching.senses import BOX_SENSES


@dataclass(frozen=True)
class Subject:
    key: str
    title: str
    icon: str
    unit: str  # what is counted
    another: str  # what makes a new group
    formats: str
    needed: int  # of a class, before it can be taught
    kept: int  # of those, never held out
    takes: str
    card_page: str = ""

    @property
    def groups(self) -> str:
        """One and many, as `pluralize` takes them."""
        return "person,people" if self.another == "person" else f"{self.another},{self.another}s"

    @property
    def is_boxed(self) -> bool:
        return self.key in BOX_SENSES


_PICTURES = "Photos, or videos, of which it takes up to 30 frames"
SUBJECTS = {
    each.key: each
    for each in (
        Subject(
            "sound",
            "Sound",
            "audio-lines",
            "example",
            "day",
            "Sound or video, up to an hour",
            8,
            5,
            "about a minute",
            "model",
        ),
        Subject(
            "motion",
            "Wearables",
            "watch",
            "recording",
            "person",
            "Sensor tables, up to an hour",
            2,
            1,
            "under a minute",
            "wearable-model",
        ),
        Subject(
            "steps",
            "Work steps",
            "list-ordered",
            "run",
            "day",
            "Videos or keypoint tables, up to an hour",
            4,
            3,
            "about two minutes",
        ),
        Subject(
            "tools",
            "Tools",
            "hammer",
            "photo",
            "place",
            _PICTURES,
            14,
            10,
            "about five minutes",
            "tool-model",
        ),
        Subject(
            "excavation",
            "Cameras",
            "cctv",
            "picture",
            "day",
            _PICTURES,
            14,
            10,
            "about five minutes",
            "camera-model",
        ),
    )
}
CHOICES = [(each.key, each.title) for each in SUBJECTS.values()]
