"""Forms in the design system, and the one way that a page calls a service."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from apps.web import times


class Renderer(TemplatesSetting):
    form_template_name = "components/form.html"
    field_template_name = "components/form_row.html"


class ClockInput(forms.TextInput):
    input_type = "datetime-local"

    def format_value(self, value: Any) -> str | None:
        if isinstance(value, float):
            return times.local(round(value, 2)).replace(tzinfo=None).isoformat("T", "milliseconds")
        return super().format_value(value)


class MinuteInput(ClockInput):
    def format_value(self, value: Any) -> str | None:
        shown = super().format_value(value)
        return shown[:16] if shown and isinstance(value, float) else shown


class ClockField(forms.Field):
    """A local date and time. Cleans to every moment that it can mean: two when clocks go back."""

    widget = ClockInput(attrs={"step": "any"})

    def to_python(self, value: Any) -> list[float]:
        if not value:
            return []
        try:
            return times.readings(datetime.fromisoformat(value).replace(tzinfo=None))
        except ValueError:
            raise ValidationError("Give a date and a time.") from None


class EdgeField(ClockField):
    """An edge of a window, to the minute. Of two readings, `pick` takes the narrower window's."""

    widget = MinuteInput()

    def __init__(self, pick: Callable[[list[float]], float], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pick = pick

    def clean(self, value: Any) -> float:
        return self.pick(super().clean(value))


class BytesField(forms.FileField):
    def __init__(self, accept: str, **kwargs: Any) -> None:
        attrs = {"accept": accept, "data-most-bytes": settings.CHUNK_BYTES - 2**16}
        super().__init__(widget=forms.FileInput(attrs), **kwargs)

    def clean(self, data: Any, initial: Any = None) -> bytes:
        file = super().clean(data, initial)
        return file.read() if file else b""


def posted(request: HttpRequest) -> Any:
    """What to bind a form to: nothing, unless it was sent."""
    return request.POST if request.method == "POST" else None


def submit[Result](form: forms.BaseForm, service: Callable[..., Result]) -> Result | None:
    """Call the service with a valid form's fields. Its refusal becomes the form's error."""
    if not form.is_valid():
        return None
    try:
        return service(**form.cleaned_data)
    except ValidationError as error:
        for name, problems in error.update_error_dict({}).items():
            form.add_error(name if name in form.fields else None, ValidationError(problems))
        return None


def edit(
    request: HttpRequest,
    form: forms.BaseForm,
    service: Callable[..., object],
    title: str,
    back: str,
    action: str = "Save",
) -> HttpResponse:
    """The whole view of a page that is one form."""
    if submit(form, service):
        return redirect(back)
    context = {"form": form, "title": title, "back": back, "action": action}
    return render(request, "form_page.html", context)


def act(
    request: HttpRequest, service: Callable[[], object], done: str, then: str = ""
) -> HttpResponse:
    """A button's whole view: call the service, say how it went, and go back."""
    try:
        service()
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        then = ""
    else:
        messages.success(request, done)
    back = request.headers.get("Referer", "")
    return redirect(
        then or (back if url_has_allowed_host_and_scheme(back, request.get_host()) else "/")
    )


def paginate(request: HttpRequest, rows: Any, size: int = 25, count: int | None = None) -> Page:
    return paginator(rows, size, count).get_page(request.GET.get("page"))


def paginator(rows: Any, size: int, count: int | None) -> Paginator:
    """With their `count`, if that is known already."""
    pages = Paginator(rows, size)
    if count is not None:
        pages.count = count
    return pages
