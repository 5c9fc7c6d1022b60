"""Generated wrist recordings, as files and as pushes."""

import numpy as np

from ml.simulate import wrists

FALL = [("walk", 20), ("lie", 15)]
WORK = [("walk", 60), ("overhead", 60)]


def rows(plan=WORK, rate_hz=50, start=0, seed=0):
    return wrists.worn(plan, rate_hz, np.random.default_rng(seed)) + np.array([start, 0, 0, 0])


def csv(table, header="time_s,acc_x_g,acc_y_g,acc_z_g"):
    lines = (",".join(f"{x:.4f}" for x in row) for row in table)
    return "\n".join([header, *lines, ""]).encode()


def batch(table):
    return {"unit": "g", "samples": table.tolist()}


def sensor_logger(table):
    """As from a watch, with a reading of the phone's own beside it."""
    payload = [{"name": "accelerometer", "time": 1, "values": {"x": 0, "y": 0, "z": 0}}]
    for ts, x, y, z in table.tolist():
        values = {"gravityX": 1, "gravityY": 0, "gravityZ": 0, "accelerationX": x - 1}
        values |= {"accelerationY": y, "accelerationZ": z}
        payload.append({"name": "wrist motion", "time": round(ts * 1e9), "values": values})
    return {"messageId": 0, "sessionId": "s", "deviceId": "d", "payload": payload}
