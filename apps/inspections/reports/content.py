"""All that a report says, fixed at the moment of signing. Times are in the project's zone."""

from dataclasses import asdict
from typing import Any

from apps.inspections import remarks, timeline, wording
from apps.inspections.evidence import Gathered, Mark
from apps.inspections.models import Footage, Inspection, Letterhead, NonConformance, Report, Use
from apps.recordings.models import Recording
from apps.web.templatetags.ui import when
from apps.web.times import in_words
from ml.steps.verdicts import Verdict

_MOST_LISTED = 8  # stretches of one step


def of(report: Report, inspection: Inspection, seen: Gathered, verdict: Verdict) -> dict[str, Any]:
    project, version = inspection.project, inspection.version
    laid = timeline.lay(version.plain, seen, verdict)
    letterhead = Letterhead.objects.defer("logo").first()
    failure = NonConformance.objects.filter(inspection=inspection).first()
    earlier = inspection.follows and inspection.follows.reports.first()
    return {
        "number": report.code,
        "revision": report.revision,
        "correction": inspection.correction,
        "follows": str(earlier or ""),
        "organisation": project.organisation.name,
        "project": project.name,
        "client": letterhead.client if letterhead else "",
        "zone": project.time_zone,
        "element": str(inspection),
        "area": inspection.place,
        "method": str(version),
        "columns": [
            {"x": c.x, "width": c.width, "number": c.number, "unseen": list(map(asdict, c.unseen))}
            for c in laid.columns
        ],
        "steps": [_step(row, seen.uses) for row in laid.rows],
        "verdict": inspection.verdict,
        "findings": list(map(_finding, inspection.findings)),
        "remarks": remarks.of(inspection, seen, laid),
        "evidence": inspection.evidence,
        "models": sorted({use.footage.model for use in seen.uses} - {""}),
        "model_verdict": inspection.model_verdict,
        "model_findings": list(map(_finding, inspection.model_findings)),
        "decision": inspection.decision,
        "reason": inspection.reason,
        "decided": f"{inspection.decided_by}, {when(inspection.decided_at)}",
        "nonconformance": (
            f"To be mended by {failure.owner}, by {failure.due:%-d %B %Y}."
            if failure and inspection.decision == "fail"
            else ""
        ),
        "signer": report.signed_by,
        "signed": when(report.signed_at),
        "recordings": list(map(_recording, seen.uses)),
    }


def _finding(finding: dict[str, Any]) -> str:
    return f"{finding['text']} {wording.during(finding)}".strip()


def _step(row: timeline.Row, uses: list[Use]) -> dict[str, Any]:
    marks = [bar.mark for bar in row.bars]
    lines = [_stretch(bar.mark, bar.is_stray, uses) for bar in row.bars[:_MOST_LISTED]]
    if len(marks) > _MOST_LISTED:
        bases = ", ".join(sorted({mark.basis for mark in marks[_MOST_LISTED:]}))
        more = f"And {len(marks) - _MOST_LISTED} more, until {when(marks[-1].end_s)}"
        lines.append({"when": more, "basis": f"Basis: {bases}.", "clock": ""})
    return {
        "name": row.step.name,
        "rules": wording.rules(row.step),
        "state": wording.state(row),
        "is_met": row.is_met,
        "stretches": lines,
        "release": wording.release(row.release) if row.release else "",
        "still": _still(marks),
        "bars": [
            {"x": bar.x, "width": bar.width, "basis": bar.mark.basis, "is_stray": bar.is_stray}
            for bar in row.bars
        ],
    }


def _stretch(mark: Mark, is_stray: bool, uses: list[Use]) -> dict[str, str]:
    footage, place = mark.use.footage, f"recording {uses.index(mark.use) + 1}"
    place = f"{wording.offset(mark.into_s)} into {place}" if footage.is_moving else place
    return {
        "when": wording.stretch(mark) + ", out of order" * is_stray,
        "basis": f"Basis: {wording.basis(mark)}.",
        "clock": f"Time: {place}, {_clock(footage)}.",
    }


def _clock(footage: Footage) -> str:
    origin = footage.recording.start_origin
    if footage.kind == Footage.Kind.STATEMENT:
        return "as the witness gave it"
    if origin == Recording.Origin.GIVEN:
        return "dated by a person"
    return f"dated {Recording.Origin(origin).label}"


def _still(marks: list[Mark]) -> dict[str, Any] | None:
    """From the middle of its longest stretch, in a picture if there is one."""
    shown = [mark for mark in marks if mark.use.footage.kind != Footage.Kind.STATEMENT]
    if not shown:
        return None
    best = max(shown, key=lambda m: (m.use.footage.kind != Footage.Kind.TABLE, m.end_s - m.start_s))
    half_s = (best.end_s - best.start_s) / 2 * best.use.footage.is_moving
    return {
        "footage": best.use.footage_id,
        "at_s": best.into_s + half_s,
        "caption": when(best.start_s + half_s),
    }


def _recording(use: Use) -> dict[str, str]:
    footage, recording = use.footage, use.footage.recording
    facts = [f"{footage.get_kind_display()}, {when(recording.start_ts)}, {_clock(footage)}"]
    facts += [f"It lasts {in_words(recording.duration_s)}"] * footage.is_moving
    facts += [wording.part(use)] * use.is_part
    facts += [f"{footage.watched_by} watched all of it"] * use.is_watched
    return {
        "name": recording.name,
        "facts": ". ".join(facts) + ".",
        "note": footage.note,
        "sha256": footage.sha256,
    }
