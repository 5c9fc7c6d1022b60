"""Forms for wearers, for how a file is read, and for the limit on straining work."""

from typing import Any

from django import forms

from apps.crews.models import POSITION_CHOICES, Wearer, Wearing
from apps.projects.forms import AreaField
from apps.recordings import senses
from apps.recordings.models import MOTION
from apps.recordings.views.recordings import UploadForm
from apps.web.forms import ClockField
from apps.web.templatetags.ui import spoken
from ml.media.sensors.vocabulary import PER_G, UNITS

_AS_FOUND = ("", "As found")
_TIME_UNITS = [
    ("s", "Seconds"),
    ("ms", "Milliseconds"),
    ("us", "Microseconds"),
    ("ns", "Nanoseconds"),
]


class WearerForm(forms.Form):
    name = forms.CharField(
        max_length=100, help_text="Managers see it, and so do those who respond to a fall."
    )
    crew = forms.CharField(max_length=100, widget=forms.TextInput({"list": "crews"}))
    area = AreaField(help_text="Where to look for them after a fall.")
    position = forms.ChoiceField(label="Worn on the", choices=POSITION_CHOICES)


class WearableUploadForm(forms.Form):
    """Sent by the uploader, through the API."""

    wearer = forms.ChoiceField(label="Whose is it?")
    max_hours, max_gb = UploadForm.max_hours, UploadForm.max_gb

    def __init__(self, **options: Any) -> None:
        super().__init__(auto_id="upload-%s", **options)
        named = [(each.pk, f"{each.name} ({each})") for each in Wearer.objects.order_by("name")]
        self.fields["wearer"].choices = [("", "Choose"), *named]  # type: ignore[attr-defined]


class ReadingForm(forms.Form):
    """Cleans to `Corrections`' fields, and `start_ts`."""

    start = ClockField(label="Recording started", required=False)
    position = forms.ChoiceField(
        label="Worn on the", choices=[_AS_FOUND, *POSITION_CHOICES], required=False
    )
    unit = forms.ChoiceField(
        label="Unit of acceleration",
        choices=[_AS_FOUND, *((each, UNITS[each]) for each in PER_G)],
        required=False,
    )
    file = forms.ChoiceField(label="File with the acceleration", required=False)
    x = forms.ChoiceField(label="Column for x", required=False)
    y = forms.ChoiceField(label="Column for y", required=False)
    z = forms.ChoiceField(label="Column for z", required=False)
    time = forms.ChoiceField(label="Column of times", required=False)
    time_unit = forms.ChoiceField(
        label="Unit of time", choices=[_AS_FOUND, *_TIME_UNITS], required=False
    )
    rate_hz = forms.FloatField(
        label="Or a rate, in Hz", min_value=1, max_value=5000, required=False
    )

    def __init__(self, data: Any, wearing: Wearing) -> None:
        assert wearing.recording
        self.start_ts = wearing.recording.suggested_start_ts or wearing.recording.start_ts
        super().__init__(data, initial={"start": self.start_ts, **(wearing.corrections or {})})
        sheets = wearing.preview["sheets"] if wearing.preview else []
        columns = dict.fromkeys(name for sheet in sheets for name in sheet["columns"])
        choices = {each: [(name, name) for name in columns] for each in ("x", "y", "z", "time")}
        for name, its in (
            choices | {"file": [(each["key"], each["name"]) for each in sheets]}
        ).items():
            self.fields[name].choices = [_AS_FOUND, *its]  # type: ignore[attr-defined]
        if len(sheets) < 2:
            del self.fields["file"]

    def clean(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        moments = given.pop("start", [])
        if not (moments or self.start_ts or "start" in self.errors):
            self.add_error("start", "The file does not say when it started, so give that.")
        is_new = moments and all(abs(ts - (self.start_ts or 0)) > 0.02 for ts in moments)
        return given | {"start_ts": moments[0] if is_new else None}


class StrainForm(forms.Form):
    activities = forms.MultipleChoiceField(
        label="Straining work",
        choices=lambda: [(label, spoken(label)) for label in senses.labels(MOTION)],
        widget=forms.CheckboxSelectMultiple,
    )
    limit_min = forms.IntegerField(
        label="Minutes of it that a person may do in a day",
        min_value=1,
        max_value=1440,
        required=False,
        help_text="Take this from your own risk assessment. Leave it empty for no limit.",
    )
