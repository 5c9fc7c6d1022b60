"""Forms on the Activity page."""

from collections.abc import Iterable
from typing import Any

from django import forms

from apps.recordings.models import Recording
from apps.recordings.senses import labels
from apps.web.forms import ClockField
from apps.web.templatetags.ui import spoken, when
from ml.spans import Interval


class SpanForm(forms.Form):
    """Cleans to `label`, `start_ts` and `end_ts`."""

    label = forms.ChoiceField(label="Activity")
    start = ClockField()
    end = ClockField()

    def __init__(self, *args: Any, senses: Iterable[str], **options: Any) -> None:
        super().__init__(*args, **options)
        names = sorted(name for sense in senses for name in labels(sense))
        self.fields["label"].choices = [(name, spoken(name)) for name in names]  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        fields = dict(self.cleaned_data)
        for edge in ("start", "end"):
            # When the clocks showed a time twice, it is the one nearer to what was on the screen.
            near_ts = self.initial[edge]
            moments = fields.pop(edge, [near_ts])
            fields[f"{edge}_ts"] = min(moments, key=lambda ts: abs(ts - near_ts))
        return fields


class ShownForm(forms.Form):
    """Where the span lay when the person opened it."""

    shown_start = forms.FloatField(widget=forms.HiddenInput)
    shown_end = forms.FloatField(widget=forms.HiddenInput)

    def interval(self) -> Interval | None:
        if not self.is_valid():
            return None
        return self.cleaned_data["shown_start"], self.cleaned_data["shown_end"]


class RecordingField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Recording) -> str:
        return f"{obj.place}: {obj.name}, from {when(obj.start_ts, '%-d %b %H:%M')}"


class NewSpanForm(SpanForm):
    recording = RecordingField(Recording.objects.none(), empty_label=None)
    field_order = ["recording"]
