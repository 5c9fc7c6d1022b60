"""Settings that several transports ask for."""

import re
from typing import Any

import phonenumbers
from django import forms
from django.core.exceptions import ValidationError


class PhoneField(forms.CharField):
    """As people write it. Cleans to E.164."""

    widget = forms.TelInput

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=40, **kwargs)

    def clean(self, value: Any) -> str:
        if not (text := super().clean(value)):
            return ""
        try:
            number = phonenumbers.parse(re.sub(r"^00", "+", text))
        except phonenumbers.NumberParseException:
            raise ValidationError(
                "Give the number with its country's code, as in +44 7700 900123."
            ) from None
        length = phonenumbers.is_possible_number_with_reason(number)
        has_letters = re.search(r"[^\W\d]", text)
        if length != phonenumbers.ValidationResult.IS_POSSIBLE or has_letters or number.extension:
            raise ValidationError("That is not a whole mobile number. Count its digits.")
        return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


class HostField(forms.RegexField):
    def __init__(self, **kwargs: Any) -> None:
        invalid = "Give its name or number alone, such as 192.168.1.20, and the port below."
        pattern = r"^([A-Za-z0-9_.-]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)\Z"
        super().__init__(
            pattern, max_length=253, strip=True, error_messages={"invalid": invalid}, **kwargs
        )


class SirenForm(forms.Form):
    sounds_for_s = forms.IntegerField(
        label="Seconds that it sounds for",
        min_value=1,
        max_value=1800,
        initial=60,
        help_text="It stops sooner if somebody acknowledges the alert.",
    )
