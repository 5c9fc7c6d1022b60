"""The paper's tools."""

LABELS = (
    *("bucket", "cutter", "drill", "grinder", "hammer", "knife"),
    *("saw", "spanner", "shovel", "tacker", "trowel", "wrench"),
)
ALIKE = ("spanner", "wrench")  # people do not agree on the line between them
UPRIGHT = ("bucket",)  # the rest lie any way round
PERSON = "person"  # is pinned as a tool is
LONGEST_M = {"bucket": 0.9, "drill": 0.8, "grinder": 0.8, "hammer": 1.1, "knife": 0.45}
LONGEST_M |= {"cutter": 1.2, "saw": 1.1, "spanner": 0.8, "wrench": 1.0}


def kind(label: str) -> str:
    return ALIKE[0] if label in ALIKE else label
