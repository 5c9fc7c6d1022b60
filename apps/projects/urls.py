from django.urls import include, path

from apps.projects import api
from apps.projects.views import entrance, organisation, project
from apps.web.api import routes

_organisation_pages = [
    path("", organisation.members, name="members"),
    path("rename/", organisation.rename, name="organisation-rename"),
    path("audit/", organisation.audit, name="organisation-audit"),
    path("new-project/", organisation.new_project, name="project-new"),
    path("members/<int:pk>/owner/", organisation.set_owner, name="member-owner"),
    path("members/<int:pk>/remove/", organisation.remove_member, name="member-remove"),
    path("invitations/<int:pk>/revoke/", organisation.revoke_invitation, name="org-uninvite"),
]
_organisation_api = [
    path("", api.OneOrganisation.as_view(), name="api-organisation"),
    *routes("api-org", projects=api.Projects, invitations=api.Invitations, audit=api.Audit),
]
urlpatterns = [
    path("operator/", entrance.operator, name="operator"),
    path("operator/password-link/", entrance.password_link, name="password-link"),
    path("operator/orgs/<int:pk>/networks/", entrance.networks, name="networks"),
    path("invitation/<slug:secret>/", entrance.invitation, name="invitation"),
    path("o/<slug:org>/", include(_organisation_pages)),
    path("api/v1/operator/orgs/", api.AllOrganisations.as_view(), name="api-operator"),
    path("api/v1/operator/orgs/<int:pk>/networks/", api.Networks.as_view(), name="api-networks"),
    path("api/v1/operator/password-links/", api.PasswordLinks.as_view(), name="api-password-link"),
    path("api/v1/orgs/", api.Organisations.as_view(), name="api-organisations"),
    path("api/v1/orgs/<slug:org>/", include(_organisation_api)),
]
project_pages = [
    path("settings/", project.general, name="settings"),
    path("settings/delete/", project.delete, name="project-delete"),
    path("settings/areas/", project.areas, name="areas"),
    path("settings/areas/<int:pk>/", project.area, name="area"),
    path("settings/areas/<int:pk>/delete/", project.delete_area, name="area-delete"),
    path("settings/people/", project.people, name="people"),
    path("settings/people/<int:pk>/", project.person, name="person"),
    path("settings/people/<int:pk>/remove/", project.remove_person, name="person-remove"),
    path("settings/invitations/<int:pk>/revoke/", project.revoke_invitation, name="uninvite"),
    path("settings/audit/", project.audit, name="audit"),
]
project_api = [
    path("", api.OneProject.as_view(), name="api-project"),
    *routes(
        areas=api.Areas,
        people=api.People,
        invitations=api.ProjectInvitations,
        audit=api.ProjectAudit,
    ),
]
