"""The largest input that the readers take."""

MAX_BYTES = 32 * 10**9
MAX_DURATION_S = 25 * 3600  # the longest day, when the clocks go back
MAX_CHANNELS = 32
SAMPLE_RATES_HZ = range(1000, 768_001)
MAX_FRAME_PIXELS = 7680 * 4320

TOO_BIG = f"The file is larger than {MAX_BYTES // 10**9} GB. Split it and send the parts."
TOO_LONG = (
    f"The recording is longer than {MAX_DURATION_S // 3600} hours. Split it and send the parts."
)
