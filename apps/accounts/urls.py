from allauth.account import urls as allauth
from django.urls import include, path

from apps.accounts import api, views
from apps.web.api import routes

# No sign-up, and no changing of addresses: an invitation is the only way in.
_KEPT = ("login", "logout", "inactive", "change_password", "reset_password", "reauth")

urlpatterns = [
    path(
        "accounts/",
        include(
            [r for r in allauth.urlpatterns if r.name.removeprefix("account_").startswith(_KEPT)]
        ),
    ),
    path("accounts/2fa/", include("allauth.mfa.urls")),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.tokens, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", views.revoke_token, name="token-revoke"),
    path("api/v1/me/", api.Me.as_view(), name="api-me"),
    path("api/v1/me/", include(routes(tokens=api.Tokens))),
    path("api/v1/orgs/<slug:org>/", include(routes(members=api.Members))),
]
