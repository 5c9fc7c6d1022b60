"""Prints a report with Typst and seals it with pyHanko. Only workers import this module."""

import hashlib
import io
from pathlib import Path
from typing import Any

import numpy as np
from pyhanko import keys
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers
from pyhanko_certvalidator.registry import SimpleCertificateStore

from apps.inspections.models import Certificate, Footage, Report
from apps.inspections.reports import certificates, letterhead
from apps.jobs.leases import Lease
from apps.live.events import publish
from apps.web import typesetting
from ml.detection.boxes import Pixels
from ml.media import pictures, video
from ml.pose import footage as pose
from ml.pose import heads

_TEMPLATE = Path(__file__).with_name("report.typ")
_STILL_PX = 720


def print_report(lease: Lease, report_id: int) -> None:
    report = Report.objects.get(pk=report_id)
    if report.sha256:
        return
    pdf = _sealed(_typeset(report), report)
    with lease.commit():
        report.path.write(pdf)
        report.sha256 = hashlib.sha256(pdf).hexdigest()
        report.save(update_fields=["sha256"])
        publish(report.project, "inspection", id=report.inspection_id)


def _typeset(report: Report) -> bytes:
    logo = bytes(letterhead.of(report.project).logo)
    data = report.content | {
        "has_logo": bool(logo),
        "is_trusted": report.certificate.is_own,
        "fingerprint": certificates.fingerprint(report.certificate),
    }
    files = {
        f"{number}.jpg": pictures.jpeg(_still(step["still"]), 78)
        for number, step in enumerate(data["steps"])
        if step["still"]
    }
    return typesetting.pdf(
        _TEMPLATE, data, files | {"logo.jpg": logo}, report.signed_at.timestamp()
    )


def _still(still: dict[str, Any]) -> Pixels:
    footage, at_s = Footage.objects.get(pk=still["footage"]), still["at_s"]
    joints = None
    if footage.skeletons.exists():
        near = footage.poses(at_s + 0.5, at_s - 0.5)
        if len(near.times_s):
            nearest = np.abs(near.times_s - at_s).argmin()
            joints, at_s = near.joints[nearest], float(near.times_s[nearest])
    if footage.kind == Footage.Kind.TABLE:
        return heads.figure(joints)
    if footage.kind == Footage.Kind.PHOTO:
        pixels = pictures.read(io.BytesIO(footage.photo.read()))
    else:
        with footage.video.local() as path:
            pixels = video.upright(video.frame_at(path, at_s), pose.LONGEST_PX, enlarge=False)
    return pictures.shrunk(heads.blurred(pixels, joints), _STILL_PX)


def _sealed(pdf: bytes, report: Report) -> bytes:
    about = signers.PdfSignatureMetadata(
        field_name="Seal",
        name=report.signed_by,
        reason=f"{report}: {report.content['decision']}",
        subfilter=fields.SigSeedSubFilter.PADES,
        certify=True,
        docmdp_permissions=fields.MDPPerm.NO_CHANGES,
    )
    writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
    return signers.sign_pdf(writer, about, _signer(report.certificate)).getvalue()


def _signer(certificate: Certificate) -> signers.Signer:
    own, *issuers = keys.load_certs_from_pemder_data(certificate.chain.encode())
    key = keys.load_private_key_from_pemder_data(certificates.key_of(certificate), None)
    return signers.SimpleSigner(own, key, SimpleCertificateStore.from_certs(issuers))
