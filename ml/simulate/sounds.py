"""Tool sounds made from their physics: blow rates, firing rates, motor speeds, ringing metal.

They are caricatures. Training mixes them in beside real clips, to cover the speeds and pitches
that a few recordings cannot; no accuracy figure is measured on them.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

from ml.media.audio import SAMPLE_RATE_HZ as RATE
from ml.media.audio import Samples
from ml.spans import Span

Wave = NDArray[np.floating]


def make(label: str, duration_s: float, rng: Generator) -> Samples:
    """One of `VOICES`, at an RMS level of 1."""
    return unit(VOICES[label](rng, round(duration_s * RATE)))


def site(plan: Sequence[Span], duration_s: float, rng: Generator) -> Samples:
    """A recording in which these activities go on, over a quiet background."""
    samples = 0.003 * _noise(rng, round(duration_s * RATE), 100, 4)
    for span in plan:
        sound = 0.05 * make(span.label, span.end_s - span.start_s, rng)
        first = round(span.start_s * RATE)
        samples[first : first + len(sound)] += sound
    return samples


def unit(wave: Wave) -> Samples:
    return np.asarray(wave / (np.sqrt(np.mean(np.square(wave))) + 1e-9), np.float32)


def equalise(wave: Wave, at_hz: Wave, gains_db: Wave) -> Samples:
    """Filter by a curve through the given points."""
    size = next_fast_len(len(wave), real=True)
    curve = np.interp(rfftfreq(size, 1 / RATE), at_hz, 10 ** (gains_db / 20)).astype(np.float32)
    return np.asarray(irfft(rfft(wave, size) * curve, size)[: len(wave)], np.float32)


def _between(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _noise(rng: Generator, n: int, centre_hz: float, slope_db: float) -> Samples:
    """Noise that falls away from a centre by so much an octave, with bumps."""
    at_hz = np.geomspace(15, 8000, 40)
    gains_db = -slope_db * np.abs(np.log2(at_hz / centre_hz)) + rng.normal(0, 2, 40)
    return unit(equalise(rng.standard_normal(n, np.float32), at_hz, gains_db))


def _drift(rng: Generator, n: int, per_s: float) -> Wave:
    """A slow random curve of about unit size."""
    knots = int(n / RATE * per_s) + 2
    return np.interp(np.linspace(0, knots - 1, n), np.arange(knots), rng.standard_normal(knots))


def _harmonics(rng: Generator, pitch_hz: Wave, count: int, fall: float) -> Samples:
    count = max(1, min(count, int(7800 / pitch_hz.max())))
    sizes = np.exp(rng.normal(0, 1, count)) / np.arange(1, count + 1) ** fall
    cycle = irfft(np.r_[0, sizes * np.exp(2j * np.pi * rng.random(count))], 8192)
    return unit(cycle[(np.cumsum(pitch_hz) * 8192 / RATE).astype(int) % 8192])


def _pulses(rng: Generator, n: int, rate_hz: float, jitter: float) -> Wave:
    gaps = np.abs(1 + rng.normal(0, jitter, int(n / RATE * rate_hz * 2) + 2)) / rate_hz
    at = ((np.cumsum(gaps) - gaps[0] * rng.uniform(0.5, 0.95)) * RATE).astype(int)
    train = np.zeros(n)
    train[at[at < n]] = np.exp(rng.normal(0, 0.2, np.count_nonzero(at < n)))
    return train


def _decay(time_s: float) -> Wave:
    return np.exp(-np.arange(int(6 * time_s * RATE) + 1) / (time_s * RATE))


def _ring(rng: Generator, low_hz: float, high_hz: float, time_s: float) -> Wave:
    """A struck solid: a few damped modes."""
    envelope = _decay(time_s)
    time = np.arange(len(envelope)) / RATE
    modes = [
        rng.random() * envelope ** rng.uniform(1, 4) * np.sin(2 * np.pi * hz * time)
        for hz in np.exp(rng.uniform(np.log(low_hz), np.log(high_hz), rng.integers(4, 14)))
    ]
    return unit(np.sum(modes, axis=0))


def _strike(pulses: Wave, response: Wave) -> Samples:
    """Importing `scipy.signal` for this would add 40 MB to each export of a model."""
    size = next_fast_len(len(pulses) + len(response) - 1, real=True)
    return unit(irfft(rfft(pulses, size) * rfft(response, size), size)[: len(pulses)])


def _bursts(rng: Generator, pulses: Wave, time_s: float, centre_hz: float) -> Samples:
    """A puff of noise at each pulse."""
    noise = _noise(rng, len(pulses), centre_hz, rng.uniform(2, 7))
    return unit(_strike(pulses, _decay(time_s)) * noise)


def _motor(rng: Generator, n: int, speed_hz: float, wander: float) -> Samples:
    """A brushed motor and its gears."""
    speed = speed_hz * np.exp(wander * _drift(rng, n, rng.uniform(0.5, 3)))
    gears = _harmonics(rng, speed * rng.uniform(0.2, 0.6), 40, rng.uniform(-0.5, 0.3))
    return unit(_harmonics(rng, speed, 24, rng.uniform(-0.5, 0.6)) + rng.random() * gears)


def _hammering(rng: Generator, n: int) -> Wave:
    blows = _pulses(rng, n, _between(rng, 1.3, 4.5), rng.uniform(0.02, 0.12))
    crack = _bursts(rng, blows, _between(rng, 0.006, 0.05), _between(rng, 900, 4000))
    ring = _strike(blows, _ring(rng, _between(rng, 350, 1800), 7000, _between(rng, 0.01, 0.15)))
    return crack + _between(rng, 0.2, 2) * ring


def _jackhammer(rng: Generator, n: int) -> Wave:
    blows = _pulses(rng, n, _between(rng, 7, 28), rng.uniform(0.003, 0.03))
    crack = _bursts(rng, blows, _between(rng, 0.006, 0.04), _between(rng, 700, 4000))
    chisel = _strike(blows, _ring(rng, 600, 7000, _between(rng, 0.01, 0.1)))
    thud = _bursts(rng, blows, 0.015, _between(rng, 80, 400))
    return crack + _between(rng, 0.2, 1.5) * chisel + _between(rng, 0.1, 1.2) * thud


def _engine(rng: Generator, n: int) -> Wave:
    firing_hz = _between(rng, 18, 48)
    speed = firing_hz * np.exp(0.006 * _drift(rng, n, 2))
    cylinders = rng.choice([2, 3, 4, 4, 6])
    exhaust = _harmonics(rng, speed, 16, rng.uniform(0.7, 1.8))
    uneven = _harmonics(rng, speed / cylinders, 80, rng.uniform(0.3, 0.9))
    fired = np.diff(np.floor(np.cumsum(speed) / RATE), prepend=0)
    fired[fired > 0] = np.resize(np.exp(rng.normal(0, 0.4, cylinders)), np.count_nonzero(fired))
    clatter = _bursts(rng, fired, _between(rng, 0.004, 0.02), _between(rng, 150, 1500))
    rumble = _noise(rng, n, _between(rng, 50, 250), rng.uniform(4, 7))
    rest = _between(rng, 0.1, 1.2) * clatter + _between(rng, 0.1, 0.6) * rumble
    return exhaust + _between(rng, 0.15, 0.8) * uneven + rest


def _drilling(rng: Generator, n: int) -> Wave:
    motor = _motor(rng, n, _between(rng, 130, 450), rng.uniform(0.01, 0.15))
    return motor + _between(rng, 0.3, 2) * _noise(rng, n, _between(rng, 1500, 5000), 5)


def _grinding(rng: Generator, n: int) -> Wave:
    speed = _between(rng, 130, 190) * np.exp(0.025 * _drift(rng, n, 1.5))
    whine = _harmonics(rng, speed * rng.uniform(14, 32), 2, 1)
    rasp = _noise(rng, n, _between(rng, 4000, 7000), rng.uniform(5, 9))
    rasp *= 1 + 0.3 * _harmonics(rng, speed, 3, 1) + 0.2 * _drift(rng, n, 5)
    return rasp + _between(rng, 0.2, 0.8) * whine + 0.2 * _harmonics(rng, speed, 50, 0)


def _power_saw(rng: Generator, n: int) -> Wave:
    load = _drift(rng, n, 1)
    speed = _between(rng, 50, 90) * np.exp(-0.04 * load)
    teeth = _harmonics(rng, speed * rng.integers(18, 48) + 25 * _drift(rng, n, 150), 4, 1)
    cut = _noise(rng, n, _between(rng, 1500, 4500), 4) * np.exp(0.3 * load)
    return cut + _between(rng, 0.5, 1.5) * teeth + 0.3 * _harmonics(rng, speed, 60, 0.4)


def _hand_saw(rng: Generator, n: int) -> Wave:
    pace = _between(rng, 0.9, 2.8) * np.exp(0.08 * _drift(rng, n, 2))
    stroke = np.sin(2 * np.pi * np.cumsum(pace) / RATE)
    push, pull = np.maximum(stroke, 0), np.maximum(-stroke, 0)
    teeth = 1 + 0.4 * _harmonics(rng, 20 + np.abs(stroke) * _between(rng, 100, 400), 5, 1)
    centre_hz = _between(rng, 900, 4500)
    forth, back = _noise(rng, n, centre_hz, 5), _noise(rng, n, centre_hz * rng.uniform(0.7, 1.4), 5)
    return teeth * (push * forth + rng.uniform(0.2, 0.9) * pull * back)


def _reversing_beeper(rng: Generator, n: int) -> Wave:
    time = np.arange(n) / RATE
    on = (time / rng.uniform(0.6, 1.15)) % 1 < rng.uniform(0.4, 0.6)
    tone = _harmonics(rng, np.full(n, _between(rng, 950, 2000)), 4, rng.uniform(1.5, 4))
    return tone * _strike(on.astype(float), _decay(_between(rng, 0.003, 0.05)))


def _steady(rng: Generator, n: int) -> Wave:
    """Wind, traffic, fans, hiss, mains hum or a steady tone."""
    rush = _noise(rng, n, _between(rng, 30, 3000 if rng.random() < 0.3 else 400), rng.uniform(0, 8))
    if rng.random() < 0.1:
        rush = rng.standard_normal(n, np.float32)
    rush = rush * np.exp(rng.uniform(0, 0.5) ** 2 * _drift(rng, n, rng.uniform(0.3, 3)))
    if rng.random() < 0.6:
        return rush
    pitch_hz = rng.choice([50, 60, 100, 120, _between(rng, 150, 3000)])
    tone = _harmonics(rng, np.full(n, pitch_hz), int(rng.integers(1, 8)), 1.5)
    return rush + _between(rng, 0.2, 30) * tone


def _fan(rng: Generator, n: int) -> Wave:
    """A rumble with a few lines in it, but no beat."""
    wave: Wave = _noise(rng, n, _between(rng, 30, 250), rng.uniform(3, 8))
    for _ in range(rng.integers(1, 4)):
        pitch_hz = rng.choice([50, 60, 100, 120]) if rng.random() < 0.7 else _between(rng, 60, 400)
        wave = wave + _between(rng, 0.1, 1.5) * _harmonics(rng, np.full(n, pitch_hz), 3, 2)
    return wave


def _siren(rng: Generator, n: int) -> Wave:
    sweep = np.sin(2 * np.pi * (_between(rng, 0.1, 4) * np.arange(n) / RATE + rng.random()))
    pitch_hz = _between(rng, 500, 1100) * np.exp(rng.uniform(0.15, 0.45) * sweep)
    return _harmonics(rng, pitch_hz, 6, rng.uniform(1, 3))


def _knocks(rng: Generator, n: int) -> Wave:
    """Steps, doors and drums: duller than a hammer."""
    blows = _pulses(rng, n, _between(rng, 0.8, 6), rng.uniform(0.03, 0.6))
    body = _strike(blows, _ring(rng, 60, _between(rng, 250, 700), _between(rng, 0.01, 0.08)))
    return body + _between(rng, 0.1, 1) * _bursts(rng, blows, 0.015, _between(rng, 80, 400))


def _background(rng: Generator, n: int) -> Wave:
    """What is no work at all."""
    return [_steady, _steady, _fan, _fan, _siren, _knocks][rng.integers(6)](rng, n)


VOICES: dict[str, Callable[[Generator, int], Wave]] = {
    "background": _background,
    "drilling": _drilling,
    "engine": _engine,
    "grinding": _grinding,
    "hammering": _hammering,
    "hand_saw": _hand_saw,
    "jackhammer": _jackhammer,
    "power_saw": _power_saw,
    "reversing_beeper": _reversing_beeper,
}
