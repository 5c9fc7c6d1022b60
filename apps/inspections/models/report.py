from cryptography import x509
from django.db import models

from apps.accounts.models import InOrganisation
from apps.files.places import Place
from apps.inspections.models.footage import Footage
from apps.inspections.models.inspection import Inspection
from apps.jobs.models import Job
from apps.projects.models import InProject


class Certificate(InOrganisation):
    """The newest seals. Earlier ones stay, for their reports to be checked."""

    chain = models.TextField(help_text="PEM, its own certificate first.")
    sealed_key = models.TextField()
    is_own = models.BooleanField(help_text="Loaded by an owner. If not, made by the portal.")

    @property
    def parsed(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.chain.encode())


class Letterhead(InProject):
    client = models.CharField(max_length=200, blank=True)
    logo = models.BinaryField(default=bytes, help_text="JPEG")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project"], name="one_letterhead")]


class Report(InProject):
    """Written once, at signing. Only its PDF comes later."""

    inspection = models.ForeignKey(Inspection, models.RESTRICT, related_name="reports")
    number = models.PositiveIntegerField()
    revision = models.PositiveIntegerField()
    content = models.JSONField(help_text="All that it says.")
    signed_by = models.CharField(max_length=400)
    signed_at = models.DateTimeField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    certificate = models.ForeignKey(Certificate, models.RESTRICT, related_name="+")
    sha256 = models.CharField(max_length=64, blank=True, db_index=True, help_text="Of its PDF.")

    class Meta:
        ordering = ["number", "-revision"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number", "revision"], name="one_revision")
        ]

    def __str__(self) -> str:
        return f"{self.code}, revision {self.revision}"

    @property
    def code(self) -> str:
        return f"INS-{self.number:04}"

    @property
    def file_name(self) -> str:
        return f"{self.code}-rev{self.revision}.pdf"

    @property
    def path(self) -> Place:
        return self.project.folder / "reports" / self.file_name


class Held(InProject):
    """Keeps a report's evidence from being deleted, whatever later revisions use."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="+")
    footage = models.ForeignKey(Footage, models.RESTRICT, related_name="+")
