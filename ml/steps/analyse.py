"""`siteportal analyze steps`: a video, a keypoint table or an OpenPose folder."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ml.cards import Model
from ml.pose import keypoints, reading
from ml.spans import Span
from ml.steps import methods, procedures, recognising, verdicts


def analyse_file(
    path: Path,
    model: Model,
    min_score: float | None,
    progress: Callable[[float], None],
    order: str = "",
    fps: float = keypoints.OPENPOSE_HZ,
) -> dict[str, Any]:
    """With no `order`, the one that most of its procedure's training runs had."""
    asked = methods.in_order(order) if order else None
    poses = reading.read(path, progress, fps)
    seen = recognising.of(model).see(poses)
    seen = replace(seen, steps=[span for span in seen.steps if span.score >= (min_score or 0)])
    usual = next(each.order for each in procedures.on(model.card) if each.labels == seen.taught)
    verdict = verdicts.judge(asked or methods.in_order(",".join(usual)), seen)
    unknown = [Span(methods.UNKNOWN, b.start_s, b.end_s) for b in seen.blind if b.kind == "unknown"]
    return {
        "duration_s": round(poses.duration_s, 2),
        "people": int(poses.people.max(initial=0)),
        "spans": [
            asdict(span) for span in sorted([*seen.steps, *unknown], key=lambda s: s.start_s)
        ],
        "verdict": verdict.outcome,
        "findings": [asdict(finding) for finding in verdict.findings],
    }
