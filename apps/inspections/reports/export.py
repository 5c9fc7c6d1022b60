"""Many reports in one ZIP, with all that is needed to check them without the portal."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import QuerySet
from django.template.loader import render_to_string

from apps.inspections.models import Inspection, Report
from apps.inspections.reports import certificates
from apps.projects.models import Project
from apps.web.streaming import as_csv
from apps.web.times import iso

Member = tuple[str, Iterable[bytes]]


def matching(content: bytes) -> Report | None:
    return Report.objects.filter(sha256=hashlib.sha256(content).hexdigest()).first()


def register(inspections: QuerySet[Inspection]) -> list[Sequence[object]]:
    rows: list[Sequence[object]] = [
        (
            *("element", "area", "method", "state", "check", "model_finding", "decision", "reason"),
            *("report", "revision", "signed_by", "signed_at", "sha256", "evidence_changed"),
            *("nonconformance", "owner", "due"),
        )
    ]
    newest = {report.inspection_id: report for report in reversed(_reports(inspections))}
    related = ("element__area", "version__method", "nonconformance__owner")
    for each in inspections.select_related(*related):
        report, failure = newest.get(each.pk), getattr(each, "nonconformance", None)
        signed: tuple[object, ...] = ("",) * 6
        if report and each.is_signed:
            at = iso(report.signed_at.timestamp())
            changed = "yes" if each.is_outdated else "no"
            signed = report.code, report.revision, report.signed_by, at, report.sha256, changed
        mending: tuple[object, ...] = ("",) * 3
        if failure:
            mending = "closed" if failure.closed_at else "open", str(failure.owner), failure.due
        check = "" if each.state == each.State.NOT_STARTED else each.verdict
        decided = (
            (each.decision, each.reason) if each.is_signed or not each.is_outdated else ("", "")
        )
        rows.append(
            (
                *(str(each), each.place, str(each.version), each.get_state_display()),
                *(check, each.model_verdict, *decided, *signed, *mending),
            )
        )
    return rows


def members(project: Project, inspections: QuerySet[Inspection]) -> Iterator[Member]:
    """Every revision of each report of these elements, those of earlier inspections included."""
    every = Inspection.objects.filter(element__in=inspections.values("element"))
    reports = _reports(every)
    printed = {f"reports/{each.file_name}": each for each in reports if each.sha256}
    seals = {report.certificate for report in printed.values()}
    named = {f"certificate-{certificates.fingerprint(each)[:8]}.pem": each for each in seals}
    about = {
        "project": project,
        "seals": [
            (name, certificates.fingerprint(each), each.is_own) for name, each in named.items()
        ],
        "example": next(iter(printed), "REPORT.pdf"),
        "unprinted": [report for report in reports if not report.sha256],
    }
    small = {
        "register.csv": b"".join(as_csv(register(every))),
        "VERIFY.txt": render_to_string("inspections/verify.txt", about).encode(),
        **{name: each.chain.encode() for name, each in named.items()},
    }
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in small.items()}
    sums |= {name: report.sha256 for name, report in printed.items()}
    small["SHA256SUMS"] = "".join(f"{digest}  {name}\n" for name, digest in sums.items()).encode()
    paths = {name: report.path for name, report in printed.items()}

    def lazily() -> Iterator[Member]:
        yield from ((name, [content]) for name, content in small.items())
        yield from ((name, path.parts()) for name, path in paths.items())

    return lazily()


def _reports(inspections: QuerySet[Inspection]) -> list[Report]:
    rows = Report.objects.filter(inspection__in=inspections.values("pk"))
    return list(rows.defer("content").select_related("certificate", "project"))
