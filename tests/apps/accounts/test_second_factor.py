import re
import time

from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client

from apps.accounts import services
from tests.apps.cast import PASSWORD


def code(secret):
    return {"code": format_hotp_value(hotp_value(secret, int(time.time()) // 30))}


def test_with_a_second_factor_the_password_alone_opens_nothing(acme, clock):
    def log_in():
        client = Client()
        client.post("/accounts/login/", {"login": acme.owner.user.email, "password": PASSWORD})
        return client

    first = log_in()
    first.post(first.get("/accounts/2fa/totp/activate/").url, {"password": PASSWORD})
    secret = re.search(r">([A-Z2-7]{32})<", first.get("/accounts/2fa/totp/activate/").text)[1]
    first.post("/accounts/2fa/totp/activate/", code(secret))
    assert secret not in str([each.data for each in Authenticator.objects.all()])
    clock.shift(90)
    second = log_in()
    second.post("/accounts/2fa/authenticate/", {"code": "000000"})
    assert second.get(acme.api).status_code == 401
    assert second.get("/accounts/2fa/recovery-codes/").url.startswith("/accounts/login/")
    second.post("/accounts/2fa/authenticate/", code(secret))
    assert second.get(acme.api).status_code == 200
    services.password_link(acme.owner.user.email, drops_codes=True)
    assert log_in().get(acme.api).status_code == 200
