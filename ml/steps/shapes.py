"""The networks that a model of work steps may have."""

# The paper's ten units; or two members, each a narrow one and then units over the whole body.
PAPER = {
    "members": 1, "graph": [64] * 4 + [128] * 3 + [256] * 3, "taps": 9, "body": 0, "dropout": 0.5
}  # fmt: skip
SMALL = {"members": 2, "graph": [8], "taps": 3, "body": 48, "dropout": 0.15}
