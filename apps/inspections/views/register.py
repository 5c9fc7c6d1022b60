"""The register, its elements, non-conformances and practice."""

from functools import partial

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import Right, only, writes_need
from apps.inspections import deciding, elements, forms, importing, register, services
from apps.inspections.models import Element, Inspection, Method, NonConformance, Report
from apps.inspections.reports import signing
from apps.projects.gate import PortalRequest
from apps.projects.models import Area
from apps.web.forms import act, edit, paginate, posted, submit

_ROWS = 200


def ticked(request: PortalRequest, name: str, rows: QuerySet) -> list:
    ids = [each for each in request.POST.getlist(name) if each.isdecimal() and len(each) < 19]
    return list(rows.filter(pk__in=ids))


def inspections(request: PortalRequest, **_: str) -> HttpResponse:
    rows = register.filtered(request.GET).select_related(
        "element__area", "version__method", "nonconformance"
    )
    in_any_state = {name: request.GET.get(name) for name in ("q", "area")}
    context = {
        "unprinted": set(Report.objects.filter(sha256="").values_list("inspection", flat=True)),
        "page": (page := paginate(request, rows.defer("version__steps", "model_findings"), _ROWS)),
        "shown": forms.ShownForm.of(page),
        "may_sign": any(each.state == Inspection.State.TO_SIGN for each in page),
        "counts": (counts := register.counts(register.filtered(in_any_state))),
        "total": sum(count for *_, count in counts),
        "areas": Area.objects.all(),
        "has_elements": Element.objects.exists(),
        "has_methods": Method.objects.exists(),
    }
    return render(request, "inspections/register.html", context)


@only(Right.SIGN)
@require_POST
def sign(request: PortalRequest, **_: str) -> HttpResponse:
    def sign_ticked() -> None:
        chosen = ticked(request, "ids", Inspection.objects.all())
        shown_ts = forms.ShownForm(request.POST).moment()
        reports, refusals = signing.sign_all(chosen, request.user, shown_ts)
        if refusals or not reports:
            raise ValidationError([f"{len(reports)} signed.", *refusals])

    return act(request, sign_ticked, "Signed. Each report is ready in a moment.")


@only(Right.DECIDE)
def element(request: PortalRequest, pk: int | None = None, **_: str) -> HttpResponse:
    found = get_object_or_404(Element, pk=pk) if pk else Element(project=request.project)
    initial = {
        "name": found.name,
        "area": found.area_id,
        "method": found.method_id or request.GET.get("method"),
    }
    form = forms.ElementForm(posted(request), initial=initial)
    if submit(form, partial(elements.save, found, request.user)):
        return redirect(found.inspections.get(is_current=True).url)
    return render(request, "inspections/element.html", {"form": form, "element": found})


@only(Right.DECIDE)
@require_POST
def delete_element(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    remove = partial(elements.delete, get_object_or_404(Element, pk=pk), request.user)
    return act(request, remove, "The element has been deleted.", request.project.url("inspections"))


@only(Right.DECIDE)
def import_elements(request: PortalRequest, **_: str) -> HttpResponse:
    only_one = list(Method.objects.all()[:2])
    initial = {"method": only_one[0]} if len(only_one) == 1 else {}
    form = forms.ImportForm(posted(request), request.FILES or None, initial=initial)

    def take(content: bytes, method: Method | None) -> bool:
        counts = importing.from_table(request.project, request.user, content, method)
        said = "{added} added, {changed} given another method, {unchanged} there already."
        messages.success(request, said.format(**counts))
        return True

    return edit(
        request, form, take, "Import elements", request.project.url("inspections"), "Import"
    )


def nonconformances(request: PortalRequest, **_: str) -> HttpResponse:
    is_closed = request.GET.get("show") == "closed"
    rows = NonConformance.objects.filter(closed_at__isnull=not is_closed).select_related(
        "inspection__element__area", "owner"
    )
    page = paginate(request, rows.order_by("-closed_at") if is_closed else rows)
    return render(
        request, "inspections/nonconformances.html", {"page": page, "is_closed": is_closed}
    )


@only(Right.DECIDE)
def reassign(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(NonConformance, pk=pk)
    form = forms.MendingForm(posted(request), initial={"owner": found.owner_id, "due": found.due})
    service = partial(deciding.reassign, found, request.user)
    return edit(request, form, service, f"Mending {found.inspection}", found.inspection.url)


@only(Right.DECIDE)
def close(request: PortalRequest, pk: int, **_: str) -> HttpResponse:
    found = get_object_or_404(NonConformance, pk=pk)
    service, title = partial(deciding.close, found, request.user), "Close it with no re-inspection"
    return edit(
        request, forms.ReasonForm(posted(request)), service, title, found.inspection.url, "Close it"
    )


@writes_need(Right.DECIDE)
def practice(request: PortalRequest, **_: str) -> HttpResponse:
    form = forms.PracticeForm(posted(request))
    if begun := submit(form, partial(services.start_practice, request.project, request.user)):
        return redirect(begun.url)
    rows = Inspection.objects.filter(element=None).select_related("version__method")
    context = {
        "form": form,
        "page": paginate(request, rows.order_by("-pk")),
        "has_methods": Method.objects.exists(),
    }
    return render(request, "inspections/practice.html", context)
