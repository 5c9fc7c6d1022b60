"""The forms of inspections. Each cleans to its service's arguments."""

from collections.abc import Callable, Iterable
from typing import Any

from django import forms
from django.db.models import QuerySet

from apps.cameras.models import Camera
from apps.inspections import wording
from apps.inspections.models import Inspection, Method
from apps.projects.forms import AreaField
from apps.projects.models import people
from apps.web.forms import BytesField, ClockField
from apps.web.templatetags.ui import spoken
from ml.steps.methods import MAX_STEPS, Step


class RowField(forms.ModelChoiceField):
    """Its choices are asked for anew in each request's scope."""

    def __init__(self, rows: Callable[[], QuerySet], **kwargs: Any) -> None:
        super().__init__(None, **kwargs)
        self.rows = rows

    def __deepcopy__(self, memo: dict[int, Any]) -> RowField:
        field = forms.Field.__deepcopy__(self, memo)
        field.queryset = self.rows()
        return field


class MomentField(ClockField):
    """Of two readings on the night that the clocks go back, the earlier."""

    widget = type(ClockField.widget)(attrs={"step": 1})

    def prepare_value(self, value: Any) -> Any:
        return float(round(value)) if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        return min(super().clean(value), default=None)


class SecondsField(forms.CharField):
    """Optional, and typed in a way that `read` and `show` agree on."""

    def __init__(
        self, read: Callable[[str], float], show: Callable[[float], str], **kwargs: Any
    ) -> None:
        super().__init__(required=False, max_length=40, **kwargs)
        self.read, self.show = read, show

    def prepare_value(self, value: Any) -> Any:
        return self.show(value) if isinstance(value, int | float) else value

    def clean(self, value: Any) -> float | None:
        return self.read(text) if (text := super().clean(value)) else None


def _duration(label: str) -> SecondsField:
    return SecondsField(wording.read_duration, wording.exactly, label=label)


def _methods(**kwargs: Any) -> RowField:
    return RowField(lambda: Method.objects.all(), **kwargs)


def _reason(**kwargs: Any) -> forms.CharField:
    return forms.CharField(max_length=2000, widget=forms.Textarea({"rows": 3}), **kwargs)


def _day(**kwargs: Any) -> forms.DateField:
    return forms.DateField(widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **kwargs)


class MethodForm(forms.Form):
    name = forms.CharField(label="Name of the method", max_length=100)
    note = forms.CharField(label="What changed", max_length=200, required=False)
    based_on = forms.IntegerField(required=False, widget=forms.HiddenInput)


class StepForm(forms.Form):
    name = forms.CharField(label="Step", max_length=100)
    activity = forms.CharField(label="Looks the same as", max_length=100, required=False)
    least_s = _duration("At least")
    most_s = _duration("At most")
    wait_s = _duration("Wait before it")
    is_optional = forms.BooleanField(label="Optional", required=False)
    repeats = forms.BooleanField(label="May repeat", required=False, initial=True)
    is_hold_point = forms.BooleanField(label="Hold point after it", required=False)

    def has_changed(self) -> bool:
        """Rows are moved about, so what one held at first says nothing."""
        return any(self[name].data for name in self.fields if name != "repeats")

    def step(self) -> Step:
        return Step(**self.cleaned_data)


StepForms = forms.formset_factory(
    StepForm, extra=0, max_num=MAX_STEPS, absolute_max=MAX_STEPS + 10, validate_max=True
)


class ElementForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="As on the drawings, such as Wall 2.14.")
    area = AreaField()
    method = _methods(empty_label=None)


class ImportForm(forms.Form):
    content = BytesField(
        ".csv,.tsv,.txt",
        label="Table",
        help_text="A CSV file with the columns element, area and method. Only element is needed. "
        "New areas are added. An element that is there already is not added again.",
    )
    method = _methods(label="Method for rows that name none", required=False, empty_label="None")


class PracticeForm(forms.Form):
    trainee = forms.CharField(max_length=100)
    method = _methods(empty_label=None)


class WitnessForm(forms.Form):
    activity = forms.ChoiceField(label="Step")
    start_ts = MomentField(label="From")
    end_ts = MomentField(label="Until")
    note = _reason(required=False, label="What you saw")

    def __init__(self, data: Any, activities: list[str], **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["activity"].choices = [(name, spoken(name)) for name in activities]  # type: ignore[attr-defined]


class ReleaseForm(forms.Form):
    step = forms.CharField(widget=forms.HiddenInput)
    released_ts = MomentField(
        label="Released at",
        required=False,
        help_text="Leave it empty for now. The report also gives the time that it was entered.",
    )
    note = forms.CharField(max_length=200, required=False)


class CameraForm(forms.Form):
    camera = RowField(
        lambda: Camera.objects.exclude(sealed=""),
        empty_label=None,
        help_text="Its video is recorded until you stop it. It should show the whole worker.",
    )


class PartForm(forms.Form):
    from_s = SecondsField(
        wording.read_offset,
        wording.offset,
        label="From",
        help_text="As the player shows it, such as 4:30. Empty for its start.",
    )
    to_s = SecondsField(
        wording.read_offset, wording.offset, label="To", help_text="Empty for its end."
    )


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=Inspection.DECISIONS, widget=forms.RadioSelect)
    reason = _reason(required=False, help_text="Needed where you differ from the check.")
    owner = RowField(
        people, label="Who must mend it", required=False, empty_label="Choose somebody"
    )
    due = _day(label="By when", required=False)
    evidence = forms.CharField(widget=forms.HiddenInput)


class ShownForm(forms.Form):
    """The time of the newest decision on the page with the Sign button."""

    value = forms.FloatField()

    @staticmethod
    def of(shown: Iterable[Inspection]) -> str:
        return str(
            max((each.decided_at.timestamp() for each in shown if each.decided_at), default=0)
        )

    def moment(self) -> float:
        return self.cleaned_data["value"] if self.is_valid() else 0


class MendingForm(forms.Form):
    owner = RowField(people, label="Who must mend it", empty_label=None)
    due = _day(label="By when")


class ReasonForm(forms.Form):
    reason = _reason()


class CheckForm(forms.Form):
    content = BytesField(".pdf", label="The PDF")


class LetterheadForm(forms.Form):
    client = forms.CharField(max_length=200, required=False)
    logo = BytesField("image/png,image/jpeg", required=False, help_text="PNG or JPEG.")
    without_logo = forms.BooleanField(label="Remove the logo", required=False)


class CertificateForm(forms.Form):
    file = BytesField(
        ".p12,.pfx", label="Certificate with its key", help_text="A .p12 or .pfx file."
    )
    password = forms.CharField(
        required=False, strip=False, widget=forms.PasswordInput({"autocomplete": "off"})
    )
