"""What the command prints for people."""

import sys
import time
from typing import Any, Self

_COLUMNS = ("sessions", "test_clips", "tagging_f1", "average_precision", "segment_f1", "event_f1")
_HEADLINES = (
    "tagging_f1",
    "map",
    "background_flagged",
    "segment_f1",
    "event_f1",
    "timed_segment_f1",
)


class Progress:
    """On standard error: one line that is redrawn on a terminal, or else a line now and then."""

    def __enter__(self) -> Self:
        self.is_terminal, self.shown = sys.stderr.isatty(), time.monotonic()
        return self

    def __call__(self, stage: str, share: float) -> None:
        if time.monotonic() - self.shown > (0.2 if self.is_terminal else 10):
            self.shown = time.monotonic()
            print(
                f"{stage}: {share:.0%}",
                end="\033[K\r" if self.is_terminal else "\n",
                file=sys.stderr,
            )

    def __exit__(self, *_: object) -> None:
        if self.is_terminal:
            print(end="\033[K", file=sys.stderr, flush=True)


def analysis(result: dict[str, Any]) -> str:
    if "error" in result:
        return f"{result['file']}: {result['error']}"
    if "detections" in result:
        things = [
            f"  {each['label']}  {each['score']:.2f}  at {[round(x) for x in each['box']]}"
            + (f"  {each['position_m'] or 'no depth'}" if "position_m" in each else "")
            for each in result["detections"]
        ]
        heading = f"{result['file']}: seen by {result['model']}"
        return "\n".join([heading, *(things or ["  nothing found"]), *result.get("notes", ())])
    sensed = "seen" if result.keys() & {"alerts", "verdict", "falls"} else "heard"
    lines = [f"{result['file']}: {_clock(result['duration_s'])}, {sensed} by {result['model']}"]
    lines += [
        f"  {_clock(span['start_s'])} to {_clock(span['end_s'])}  "
        f"{span['label']}  {span['score']:.2f}"
        for span in result["spans"]
    ]
    lines += [f"  {_clock(a['time_s'])}  ALERT: {a['kind']}" for a in result.get("alerts", ())]
    lines += [f"  {_clock(time_s)}  FALL" for time_s in result.get("falls", ())]
    lines += [f"  {note}" for note in result.get("notes", ())]
    if "verdict" in result:
        lines.append(f"  {result['verdict'].upper()}")
        for each in result["findings"]:
            at = "" if each["start_s"] is None else f" From {_clock(each['start_s'])}."
            lines.append(f"  {each['text']}{at}")
    return "\n".join(lines if len(lines) > 1 else [*lines, "  no activity found"])


def figures(found: dict[str, Any]) -> str:
    columns = _COLUMNS if "clips" in found else tuple(next(iter(found["classes"].values()), ()))
    rows = [["", *columns]]
    rows += [[label, *(each[name] for name in columns)] for label, each in found["classes"].items()]
    lines = [
        "".join(f"{'-' if cell is None else cell!s:<19}" for cell in row).rstrip() for row in rows
    ]
    if "falls" in found:
        named = {name: found[name] for name in ("people", "accuracy", "windows") if found[name]}
        named |= {f"falls, {position}": its for position, its in found["falls"].items()}
        return "\n".join([*lines, "", *(f"{name}: {x}" for name, x in named.items())]).strip("\n")
    if "runs" in found:
        named = {"frames_right": found["frames_right"], **found["runs"], **found["really_faulty"]}
        return "\n".join([*lines, "", *(f"{name}: {x}" for name, x in named.items())])
    if "photos" in found:
        names = ("photos", "parts_map50", "any_worker_ap50", "map50", "outlines")
        named = {name: found.get(name) for name in names}
        named |= found.get("rendered", {}) | found.get("pixels", {}) | found.get("rooms", {})
        return "\n".join([*lines, "", *(f"{n}: {x}" for n, x in named.items() if x is not None)])
    lines.append(f"\n{found['clips']} recordings, and {found['mixtures']} mixtures of them.")
    lines.append(f"tagging_f1 and map are means over: {', '.join(found['headline_classes'])}.")
    return "\n".join(
        lines + [f"{name}: {found[name]}" for name in _HEADLINES if found[name] is not None]
    )


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
