"""The retention rule, as a page and in the API."""

import time
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from rest_framework import generics, serializers

from apps.accounts.access import Right, only
from apps.projects.gate import PortalRequest
from apps.retention import services
from apps.retention.models import Rule
from apps.web.forms import posted, submit

RuleForm = forms.modelform_factory(Rule, fields=Rule.DAYS)


@only(Right.MANAGE)
def retention(request: PortalRequest, **_: str) -> HttpResponse:
    rule = services.rule_of(request.project)
    form = RuleForm(posted(request), initial=forms.model_to_dict(rule))
    if submit(form, partial(services.set_rule, request.project, request.user)):
        messages.success(request, "Saved.")
        return redirect(request.path)
    due = services.due(rule, max(rule.starts_ts, time.time()))
    context = {
        "form": form,
        "starts_ts": rule.starts_ts if rule.starts_ts > time.time() else None,
        "due": [(form.fields[name].label, rows.count()) for name, rows in due.items()],
    }
    return render(request, "retention/retention.html", context)


class RetentionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Rule
        fields = Rule.DAYS


@only(Right.MANAGE)
class Retention(generics.RetrieveUpdateAPIView):
    """Days for which each kind is kept. Null is for ever. A change takes effect a day later."""

    request: Any
    serializer_class = RetentionSerializer

    def get_object(self) -> Rule:
        return services.rule_of(self.request.project)

    def perform_update(self, serializer: Any) -> None:
        request, days = self.request, serializer.validated_data
        serializer.instance = services.set_rule(request.project, request.user, **days)
