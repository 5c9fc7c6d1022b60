"""The API for a person's own account, and for an organisation's members."""

from typing import Any, cast

from django.db.models import QuerySet
from rest_framework import generics, mixins, serializers, viewsets

from apps.accounts import services
from apps.accounts.access import Right, only
from apps.accounts.models import Member, PersonalToken, User


class UserSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["id", "email", "name", "is_operator"]
        read_only_fields = ["email", "is_operator"]


class TokenSerializer(serializers.ModelSerializer):
    secret = serializers.CharField(read_only=True, allow_null=True, help_text="Given only once.")

    class Meta:
        model = PersonalToken
        fields = ["id", "name", "secret", "created_at", "last_used_at"]
        read_only_fields = ["last_used_at"]


class MemberSerializer(serializers.ModelSerializer):
    user = UserSerializer(read_only=True)

    class Meta:
        model = Member
        fields = ["id", "user", "is_owner"]


@only(Right.LOGIN)
class Me(generics.RetrieveUpdateAPIView):
    serializer_class = UserSerializer

    def get_object(self) -> User:
        return cast(User, self.request.user)


@only(Right.LOGIN)
class Tokens(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet,
):
    queryset = PersonalToken.objects.none()
    serializer_class = TokenSerializer

    def get_queryset(self) -> QuerySet[PersonalToken]:
        return cast(User, self.request.user).tokens.all()

    def perform_create(self, serializer: Any) -> None:
        user = cast(User, self.request.user)
        serializer.instance, secret = services.create_token(user, **serializer.validated_data)
        serializer.instance.secret = secret

    def perform_destroy(self, instance: Any) -> None:
        services.revoke_token(instance)


@only(Right.OWN)
class Members(mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = Member.objects.none()
    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[Member]:
        return Member.objects.select_related("user")

    def perform_update(self, serializer: Any) -> None:
        member = serializer.instance
        is_owner = serializer.validated_data.get("is_owner", member.is_owner)
        services.set_owner(member, cast(User, self.request.user), is_owner)

    def perform_destroy(self, instance: Any) -> None:
        services.remove_member(instance, cast(User, self.request.user))
