"""A person's own account."""

from functools import partial
from typing import cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts import services
from apps.accounts.access import Right, only
from apps.accounts.models import PersonalToken, User
from apps.web.forms import act, posted, submit

NameForm = forms.modelform_factory(User, fields=["name"])
TokenForm = forms.modelform_factory(PersonalToken, fields=["name"])


@only(Right.LOGIN)
def account(request: HttpRequest) -> HttpResponse:
    form = NameForm(posted(request), instance=cast(User, request.user))
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("account")
    return render(request, "accounts/account.html", {"form": form})


@only(Right.LOGIN)
def tokens(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = TokenForm(posted(request))
    made = submit(form, partial(services.create_token, user))
    context = {"form": TokenForm() if made else form, "made": made, "tokens": user.tokens.all()}
    return render(request, "accounts/tokens.html", context)


@only(Right.LOGIN)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(PersonalToken, pk=pk, user=request.user)
    return act(request, partial(services.revoke_token, token), "The token no longer works.")
