"""The API for organisations, projects and people."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics
from rest_framework.mixins import (
    CreateModelMixin,
    DestroyModelMixin,
    ListModelMixin,
    UpdateModelMixin,
)

from apps.accounts import addresses
from apps.accounts import services as accounts
from apps.accounts.access import Right, only, writes_need
from apps.accounts.models import AuditEntry, Organisation
from apps.projects import invitations, serializers, services, tenancy
from apps.projects.models import Area, Assignment, Invitation, Project
from apps.projects.viewsets import TenantViewSet


@only(Right.OPERATE)
class AllOrganisations(generics.ListCreateAPIView):
    """Every organisation's name. Creating one invites its first owner."""

    request: Any
    queryset = Organisation.objects.all()
    serializer_class = serializers.NewOrganisationSerializer

    def perform_create(self, serializer: Any) -> None:
        sent = invitations.invite_organisation(self.request.user, **serializer.validated_data)
        serializer.instance = sent.invitation.organisation
        serializer.instance.link = sent.link


@only(Right.OPERATE)
class Networks(generics.RetrieveUpdateAPIView):
    """The closed networks on which an organisation's cameras may be."""

    request: Any
    queryset = Organisation.objects.all()
    serializer_class = serializers.NetworksSerializer

    def perform_update(self, serializer: Any) -> None:
        networks = serializer.validated_data.get("networks", serializer.instance.networks)
        addresses.grant(serializer.instance, self.request.user, networks)


@only(Right.OPERATE)
class PasswordLinks(generics.CreateAPIView):
    request: Any
    serializer_class = serializers.PasswordLinkSerializer

    def perform_create(self, serializer: Any) -> None:
        link = accounts.password_link(serializer.validated_data["email"], self.request.user)
        serializer.instance = {"link": link}


@only(Right.LOGIN)
class Organisations(generics.ListAPIView):
    """The organisations that you belong to."""

    request: Any
    queryset = Organisation.objects.none()
    serializer_class = serializers.OrganisationSerializer

    def get_queryset(self) -> QuerySet[Organisation]:
        mine = [member.organisation_id for member in accounts.memberships(self.request.user)]
        return Organisation.objects.filter(pk__in=mine)


@writes_need(Right.OWN)
class OneOrganisation(generics.RetrieveUpdateAPIView):
    request: Any
    serializer_class = serializers.OrganisationSerializer

    def get_object(self) -> Organisation:
        return self.request.organisation

    def perform_update(self, serializer: Any) -> None:
        name = serializer.validated_data.get("name", serializer.instance.name)
        accounts.rename_organisation(serializer.instance, self.request.user, name)


@writes_need(Right.OWN)
class Projects(ListModelMixin, CreateModelMixin, TenantViewSet):
    queryset = Project.objects.none()
    serializer_class = serializers.ProjectSerializer

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return queryset.filter(pk__in=[p.pk for p in tenancy.projects_of(self.request.user)])

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = services.create_project(
            self.request.organisation, self.request.user, **serializer.validated_data
        )


class OneProject(generics.RetrieveUpdateDestroyAPIView):
    """Managers change a project. Only an owner deletes one."""

    request: Any
    serializer_class = serializers.ProjectSerializer

    def get_object(self) -> Project:
        return self.request.project

    def perform_update(self, serializer: Any) -> None:
        services.update_project(serializer.instance, self.request.user, **serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        if Right.OWN not in self.request.rights:
            self.permission_denied(self.request, "Only an owner can delete a project.")
        services.delete_project(instance, self.request.user)


class Areas(ListModelMixin, CreateModelMixin, UpdateModelMixin, DestroyModelMixin, TenantViewSet):
    queryset = Area.objects.none()
    serializer_class = serializers.AreaSerializer

    def perform_update(self, serializer: Any) -> None:
        area = serializer.instance or Area(project=self.request.project)
        name = serializer.validated_data.get("name", area.name)
        serializer.instance = services.save_area(area, self.request.user, name)

    perform_create = perform_update

    def perform_destroy(self, instance: Any) -> None:
        services.delete_area(instance, self.request.user)


@only(Right.MANAGE)
class People(ListModelMixin, UpdateModelMixin, DestroyModelMixin, TenantViewSet):
    queryset = Assignment.objects.none()
    related = ("member__user",)
    serializer_class = serializers.AssignmentSerializer

    def perform_update(self, serializer: Any) -> None:
        roles = serializer.validated_data.get("roles", serializer.instance.roles)
        services.set_roles(serializer.instance, self.request.user, roles)

    def perform_destroy(self, instance: Any) -> None:
        services.unassign(instance, self.request.user)


@only(Right.OWN)
class Invitations(ListModelMixin, CreateModelMixin, DestroyModelMixin, TenantViewSet):
    queryset = Invitation.objects.none()
    serializer_class = serializers.InvitationSerializer

    def perform_create(self, serializer: Any) -> None:
        request = self.request
        sent = invitations.invite(
            request.organisation, request.project, request.user, **serializer.validated_data
        )
        serializer.instance = sent.invitation
        serializer.instance.link = sent.link

    def perform_destroy(self, instance: Any) -> None:
        invitations.revoke(instance, self.request.user)


@only(Right.MANAGE)
class ProjectInvitations(Invitations):
    serializer_class = serializers.ProjectInvitationSerializer

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return queryset.filter(project=self.request.project)


@only(Right.OWN)
class Audit(ListModelMixin, TenantViewSet):
    queryset = AuditEntry.objects.none()
    serializer_class = serializers.AuditSerializer


@only(Right.MANAGE)
class ProjectAudit(Audit):
    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return queryset.filter(project_id=self.request.project.pk)
