"""The spectrogram that the network hears.

The public trunk was trained at 22,050 Hz, but the training clips hold nothing above 8 kHz. So all
input is heard at 16 kHz, with the same 40 ms Hann window, 20 ms hop and mel bands.
"""

import math
import warnings
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

from ml.media.audio import SAMPLE_RATE_HZ, Samples

WINDOW, HOP, FFT = 640, 320, 1024
BANDS = 64
HEARD_BANDS = 54  # those wholly under 7.3 kHz, where resamplers and codecs do not differ
POOLING = 4  # spectrogram frames in one frame of the network's output
FRAME = HOP * POOLING
FRAME_S = FRAME / SAMPLE_RATE_HZ

_IN_CACHE = 2**16  # samples: so few at a time go twice as fast
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def power_spectra(samples: Samples) -> NDArray[np.float32]:
    """(samples,) -> (4 x output frames, 513). Spectrum i is centred on the middle of hop i."""
    edge = (WINDOW - HOP) // 2
    padded = np.pad(samples, (edge, edge + -len(samples) % FRAME), mode="reflect")
    return power_of(sliding_window_view(padded, WINDOW)[::HOP], _HANN, FFT)


def power_of(windows: Samples, taper: Samples, size: int) -> NDArray[np.float32]:
    """Of each window along the last axis, tapered and padded to that size."""
    power = np.empty((*windows.shape[:-1], size // 2 + 1), np.float32)
    at_once = max(_IN_CACHE // (size * math.prod(windows.shape[1:-1])), 1)
    for some in (slice(at, at + at_once) for at in range(0, len(windows), at_once)):
        np.square(np.abs(rfft(windows[some] * taper, size)), out=power[some])
    return power


@cache
def mel_filters() -> NDArray[np.float32]:
    """(513, 54), scaled so that a sound has the level that it has in the trunk's own front end."""
    import librosa

    with warnings.catch_warnings(action="ignore"):  # the bands above 8 kHz are empty
        filters = librosa.filters.mel(sr=SAMPLE_RATE_HZ, n_fft=FFT, n_mels=BANDS, fmax=11_025)
    scale = (882 * 2048) / (WINDOW * FFT)
    return np.ascontiguousarray(filters[:HEARD_BANDS].T * scale, dtype=np.float32)


def mel_power(samples: Samples) -> NDArray[np.float32]:
    """(samples,) -> (4 x output frames, 54)."""
    return power_spectra(samples) @ mel_filters()
