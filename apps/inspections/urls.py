from django.urls import path

from apps.inspections.api import elements as elements_api
from apps.inspections.api import footage as footage_api
from apps.inspections.api import inspections as api
from apps.inspections.views import footage, inspection, methods, register, reports
from apps.web.api import routes

_ON_ONE = (
    *("witness", "release", "hold", "camera", "stop", "update"),
    *("decide", "sign", "correct", "uncorrect", "reinspect", "delete"),
)

urlpatterns = [path("o/<slug:org>/certificate/", reports.certificate, name="certificate")]
project_pages = [
    path("inspections/", register.inspections, name="inspections"),
    path("inspections/sign/", register.sign, name="inspections-sign"),
    path("inspections/<int:pk>/", inspection.inspection, name="inspection"),
    *(
        path(f"inspections/<int:pk>/{name}/", getattr(inspection, name), name=f"inspection-{name}")
        for name in _ON_ONE
    ),
    path("elements/new/", register.element, name="element-new"),
    path("elements/import/", register.import_elements, name="element-import"),
    path("elements/<int:pk>/", register.element, name="element-edit"),
    path("elements/<int:pk>/delete/", register.delete_element, name="element-delete"),
    path("nonconformances/", register.nonconformances, name="nonconformances"),
    path("nonconformances/<int:pk>/", register.reassign, name="nonconformance-edit"),
    path("nonconformances/<int:pk>/close/", register.close, name="nonconformance-close"),
    path("practice/", register.practice, name="practice"),
    path("methods/", methods.listed, name="methods"),
    path("methods/new/", methods.editor, name="method-new"),
    path("methods/<int:pk>/", methods.method, name="method"),
    path("methods/<int:pk>/edit/", methods.editor, name="method-edit"),
    path("methods/<int:pk>/delete/", methods.delete, name="method-delete"),
    path("footage/", footage.listed, name="footage-list"),
    path("footage/<int:pk>/", footage.footage, name="footage"),
    path("footage/<int:pk>/start/", footage.start, name="footage-start"),
    path("footage/<int:pk>/watched/", footage.vouch, name="footage-vouch"),
    path("uses/<int:pk>/", footage.part, name="use-part"),
    path("uses/<int:pk>/delete/", footage.take_out, name="use-delete"),
    path("reports/check/", reports.check, name="report-check"),
    path("reports/<int:pk>/print/", reports.print_again, name="report-print"),
    path("settings/reports/", reports.settings, name="report-settings"),
]
project_api = [
    path("reports/check/", api.Check.as_view(), name="api-report-check"),
    *routes(
        methods=elements_api.Methods,
        elements=elements_api.Elements,
        inspections=api.Inspections,
        reports=api.Reports,
        nonconformances=api.NonConformances,
        footage=footage_api.Footages,
        uses=footage_api.Uses,
        **{"footage-uploads": footage_api.FootageUploads},
    ),
]
