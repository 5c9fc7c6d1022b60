"""The reader's words, and a person's corrections to it. The web process imports this."""

import math
from dataclasses import dataclass

ACC, LINEAR, GRAVITY, GYRO, MAG = "acc", "linear", "gravity", "gyro", "mag"
KINDS = {
    ACC: "accelerometer",
    LINEAR: "acceleration without gravity",
    GRAVITY: "gravity",
    GYRO: "gyroscope",
    MAG: "magnetometer",
}
POSITIONS = ("wrist", "arm", "chest", "back", "waist", "leg", "head")
_COUNTS = (64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384)
PER_G = {"g": 1, "mps2": 9.80665, "mg": 1000} | {f"1/{count}": count for count in _COUNTS}
PER_RADPS = {"radps": 1, "dps": 180 / math.pi}
UNITS = {"g": "g", "mps2": "m/s²", "mg": "thousandths of g", "radps": "rad/s", "dps": "°/s"}
UNITS |= {f"1/{count}": f"1/{count} g" for count in _COUNTS}
PER_S = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


@dataclass(frozen=True)
class Corrections:
    """To the accelerometer that is used. Whatever is left empty is worked out."""

    file: str = ""  # as `Sheet`s are keyed by `reading.key`
    x: str = ""
    y: str = ""
    z: str = ""
    unit: str = ""
    time: str = ""
    time_unit: str = ""
    rate_hz: float | None = None  # in place of a time column
    position: str = ""

    @property
    def axes(self) -> tuple[str, ...]:
        return (self.x, self.y, self.z) if self.x and self.y and self.z else ()
