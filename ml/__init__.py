"""Models and signal code: arrays and dataclasses in, dataclasses out. Never imports Django."""

import os

# OpenVINO phones home unless told otherwise before it is imported.
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
# NumPy's products here are small: its threads would only spin on cores that the model needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
