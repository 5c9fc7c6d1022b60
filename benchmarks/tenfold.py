"""What ten times the input costs our pipelines: `make tenfold`."""

from ml.bench import trial

MINUTES = {"sound": 6, "excavation": 0.52, "motion": 48}  # the video is one dig of 31 s

if __name__ == "__main__":
    for name, minutes in MINUTES.items():
        less, more = (trial.measured(name, n * minutes, "ours")[1]["ours"] for n in (1, 10))
        times = more["cpu_s"] / less["cpu_s"]
        print(f"{name}: {times:.1f} times the CPU. Peak MB: {less['peak_mb']}, {more['peak_mb']}")
