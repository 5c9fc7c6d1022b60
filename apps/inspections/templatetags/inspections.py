"""The report's wording, for the pages."""

from django import template

from apps.inspections import wording
from apps.inspections.reports import certificates

register = template.Library()
for _said in (
    *(wording.basis, wording.during, wording.offset, wording.part, wording.release),
    *(wording.rules, wording.state, wording.stretch, certificates.fingerprint),
):
    register.filter(_said.__name__, _said)
