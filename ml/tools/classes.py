"""The paper's tools."""

LABELS = (
    *("bucket", "cutter", "drill", "grinder", "hammer", "knife"),
    *("saw", "spanner", "shovel", "tacker", "trowel", "wrench"),
)
ALIKE = ("spanner", "wrench")  # people do not agree on the line between them
UPRIGHT = ("bucket",)  # the rest lie any way round


def kind(label: str) -> str:
    return ALIKE[0] if label in ALIKE else label
