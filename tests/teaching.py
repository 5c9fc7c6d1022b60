"""Generated things that no starter knows."""

import numpy as np

from tests import sounds, wrists


def whistle(seed, duration_s=1.5):
    """A pea whistle, as a WAV file."""
    rng, times_s = np.random.default_rng(seed), np.arange(duration_s * sounds.RATE) / sounds.RATE
    trill = np.sin(2 * np.pi * rng.uniform(25, 35) * times_s)
    wave = np.sin(2 * np.pi * rng.uniform(2600, 3400) * times_s + 9 * trill) * (0.7 + 0.3 * trill)
    return sounds.wav(0.05 * wave + rng.normal(0, 0.002, len(wave)))


def sawing(seed, duration_s=40):
    """A wrist that goes to and fro, as a table."""
    rng, times_s = np.random.default_rng(seed), np.arange(duration_s * 50) / 50
    stroke = np.sin(2 * np.pi * rng.uniform(1.3, 1.6) * times_s)
    values = (
        np.outer(stroke, (0.7, 0.1, 0))
        + np.array((0, 0.3, 0.95))
        + rng.normal(0, 0.02, (len(stroke), 3))
    )
    return wrists.csv(np.column_stack([times_s, values]))
