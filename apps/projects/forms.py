"""Forms for projects, people and invitations."""

from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password

from apps.accounts.models import Organisation
from apps.projects import hours
from apps.projects.models import WHOLE_SITE, Area, Project
from apps.projects.roles import Role

OrganisationForm = forms.modelform_factory(Organisation, fields=["name"])
ProjectForm = forms.modelform_factory(Project, fields=["name", "time_zone"])
SettingsForm = forms.modelform_factory(
    Project, fields=["name", "time_zone", "hot_work_needs_permit"]
)


class AreaForm(forms.Form):
    name = Area._meta.get_field("name").formfield(label="Name of the area")


class AreaField(forms.ModelChoiceField):
    """An area of the project in scope."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(Area.objects.none(), required=False, empty_label=WHOLE_SITE, **kwargs)

    def __deepcopy__(self, memo: dict[int, Any]) -> AreaField:
        field = super().__deepcopy__(memo)
        field.queryset = Area.objects.all()
        return field


class HoursForm(forms.Form):
    """A start and an end for each day of the week. Cleans to `working_hours`."""

    def __init__(self, data: Any, shifts: list[hours.Shift]) -> None:
        initial = {f"{s['day']}_start": s["start"] for s in shifts}
        super().__init__(data, initial=initial | {f"{s['day']}_end": s["end"] for s in shifts})
        for day in hours.DAYS:
            for edge in ("start", "end"):
                attrs = {"type": "time", "aria-label": f"{day.title()} {edge}"}
                self.fields[f"{day}_{edge}"] = forms.TimeField(
                    required=False, widget=forms.TimeInput(attrs)
                )

    def rows(self) -> list[tuple[str, forms.BoundField, forms.BoundField]]:
        return [(day, self[f"{day}_start"], self[f"{day}_end"]) for day in hours.DAYS]

    def clean(self) -> dict[str, Any]:
        shifts = []
        for day in hours.DAYS:
            start, end = (self.cleaned_data.get(f"{day}_{edge}") for edge in ("start", "end"))
            if start and end:
                shifts.append(hours.Shift(day=day, start=f"{start:%H:%M}", end=f"{end:%H:%M}"))
            elif start or end:
                self.add_error(None, f"{day.title()} needs both a start and an end, or neither.")
        return {"working_hours": shifts}


class EmailForm(forms.Form):
    email = forms.EmailField(max_length=254)


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(
        choices=Role.choices,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one role."},
    )


class InviteForm(RolesForm, EmailForm):
    pass


class InviteOrganisationForm(forms.Form):
    name = forms.CharField(label="Organisation", max_length=100)
    email = forms.EmailField(label="Its owner's email", max_length=254)


class NewcomerForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=100, required=False)
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        help_text="At least 8 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class NetworksForm(forms.Form):
    networks = forms.CharField(
        label="Closed networks that its cameras and alert channels may be on",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 4}),
        help_text=(
            "One a line, such as 10.20.0.0/16. For a stream on this computer itself, give "
            "127.0.0.1; the organisation's managers can then reach any port on it."
        ),
    )
