"""The middleware that every request passes: login, tenant, right and query scope.

A view is closed unless it says otherwise. With no `Access` on it, members may read and only
managers may change.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from allauth.account.adapter import get_adapter
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import render
from django.urls import Resolver404, is_valid_path, resolve
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRefresh
from django_scopes import scope, scopes_disabled

from apps.accounts import secrets
from apps.accounts.access import Access, Right, only, writes_need
from apps.accounts.models import Organisation, PersonalToken, User
from apps.projects import rates, tenancy
from apps.projects.models import DeviceToken, Project

_REASONS = {
    401: "Log in, or send a valid token as `Authorization: Bearer <token>`.",
    403: "Your role does not allow this.",
    404: "Not found.",
    429: "Too many requests. Try again in a minute.",
}


class PortalRequest(HttpRequest):
    """What the gate adds to a request."""

    user: User
    actor: tenancy.Actor
    organisation: Organisation
    project: Project
    rights: frozenset[Right]
    token: PersonalToken | DeviceToken | None
    htmx: Any


def gate(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def middleware(request: PortalRequest) -> HttpResponse:
        response = _admit(request, get_response)
        add_never_cache_headers(response)
        return response

    return middleware


def _admit(request: PortalRequest, respond: Callable[[HttpRequest], HttpResponse]) -> HttpResponse:
    try:
        match = resolve(request.path_info)
    except Resolver404:
        if not is_valid_path(f"{request.path_info}/"):
            return _refuse(request, 404)
        # Django's own redirect for a missing slash would turn a POST into a GET.
        return HttpResponseRedirect(request.get_full_path(True), preserve_request=True)
    actor = None if (is_public := _is_public(match.func)) else _identify(request, match.func)
    who = getattr(request, "token", None) or actor  # a script cannot spend its owner's share
    caller = f"{type(who).__name__}:{who.pk}" if who else get_adapter().get_client_ip(request)
    if rates.is_too_many_for(caller):
        return _refuse(request, 429)
    if not actor:
        return respond(request) if is_public else _refuse(request, 401)
    if not (found := tenancy.standing(actor, match.kwargs.get("org"), match.kwargs.get("project"))):
        return _refuse(request, 404)
    vars(request).update(vars(found), actor=actor)
    access = _access(match.func, in_tenant=found.organisation is not None)
    needed = access.read if request.method in ("GET", "HEAD", "OPTIONS") else access.write
    if needed not in found.rights:
        return _refuse(request, 403)
    is_vital = isinstance(actor, DeviceToken) or rates.is_vital(match.url_name or "")
    if found.organisation and not is_vital and rates.is_too_many_in(found.organisation):
        return _refuse(request, 429)
    with _scope(found):
        return respond(request)


def _is_public(view: Any) -> bool:
    if api_view := getattr(view, "cls", None):  # DRF marks all of its views `login_not_required`
        return getattr(api_view, "is_public", False)
    return not getattr(view, "login_required", True)


def _access(view: Any, in_tenant: bool) -> Access:
    default = writes_need(Right.MANAGE) if in_tenant else only(Right.LOGIN)
    return getattr(getattr(view, "cls", view), "access", default)


def _scope(found: tenancy.Standing) -> AbstractContextManager[None]:
    if found.project:
        return tenancy.inside(found.project)
    return scope(organisation=found.organisation) if found.organisation else nullcontext()


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


@scopes_disabled()
def _identify(request: PortalRequest, view: Any) -> tenancy.Actor | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if getattr(getattr(view, "cls", None), "takes_token_in_url", False) and "token" in request.GET:
        scheme, secret = "bearer", request.GET["token"]
    if not (_is_api(request) and scheme.lower() == "bearer"):
        return request.user if request.user.is_authenticated else None
    digest = secrets.digest(secret.strip())
    token = request.token = (
        DeviceToken.objects.select_related("project__organisation").filter(digest=digest).first()
        or PersonalToken.objects.filter(digest=digest, user__is_active=True).first()
    )
    if token:
        token.note_use()
    if isinstance(token, PersonalToken):
        request.user = token.user
        return token.user
    return token


def _refuse(request: PortalRequest, status: int) -> HttpResponse:
    if _is_api(request):
        more = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(rates.wait_s())}}
        return JsonResponse({"detail": _REASONS[status]}, status=status, headers=more.get(status))
    if status != 401:
        return render(request, f"{status}.html", status=status)
    return (
        HttpResponseClientRefresh() if request.htmx else redirect_to_login(request.get_full_path())
    )
