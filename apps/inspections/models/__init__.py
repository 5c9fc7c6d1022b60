"""Fields named `*_ts` hold Unix seconds, and `*_s` seconds from the start of a recording."""

from apps.inspections.models.footage import Footage
from apps.inspections.models.inspection import Inspection, NonConformance, Release, Use
from apps.inspections.models.method import Element, Method, Version
from apps.inspections.models.report import Certificate, Held, Letterhead, Report

__all__ = [
    "Certificate",
    "Element",
    "Footage",
    "Held",
    "Inspection",
    "Letterhead",
    "Method",
    "NonConformance",
    "Release",
    "Report",
    "Use",
    "Version",
]
