import re

from django.test import Client

from apps.accounts import services
from tests.apps.cast import PASSWORD, bearer

EMAIL = "owner@acme.example"


def log_in(email=EMAIL, password=PASSWORD):
    client = Client()
    client.post("/accounts/login/", {"login": email, "password": password})
    return client.get("/api/v1/me/").status_code == 200


def follow_reset(link):
    client = Client()
    form = client.get(link.removeprefix("https://site.test:8443")).url
    client.post(form, {"password1": "another long one", "password2": "another long one"})


def test_login_ignores_the_case_of_the_address_and_is_audited(acme):
    assert log_in("Owner@ACME.example")
    assert not log_in(password="wrong")
    trail = acme.owner.get("/api/v1/orgs/acme/audit/").json()["results"]
    assert (trail[0]["actor"], trail[0]["action"]) == (EMAIL, "logged in")


def test_guessing_locks_out_even_the_right_password(acme):
    for _ in range(6):
        log_in(password="a guess")
    assert not log_in()


def test_there_is_no_sign_up(client):
    assert client.get("/accounts/signup/").status_code == 404


def test_a_reset_mail_links_to_the_public_address_whatever_host_was_asked(acme, client, mailoutbox):
    client.post("/accounts/password/reset/", {"email": EMAIL}, headers={"Host": "localhost"})
    client.post("/accounts/password/reset/", {"email": "nobody@example.com"})
    (mail,) = mailoutbox
    follow_reset(re.search(r"https://site\.test:8443\S+", mail.body)[0])
    assert log_in(password="another long one")
    assert acme.owner.get("/api/v1/me/").status_code == 401  # older sessions end


def test_with_no_mail_server_the_operator_makes_the_link(acme, client):
    assert b"no mail server" in client.get("/accounts/password/reset/").content
    follow_reset(services.password_link(EMAIL))
    assert log_in(password="another long one")


def test_a_personal_token_is_hashed_shown_once_and_revocable(acme):
    made = acme.owner.post("/api/v1/me/tokens/", {"name": "Script"}, "application/json").json()
    script = bearer(made["secret"])
    assert acme.post("areas/", name="Yard", by=script)["name"] == "Yard"
    assert made["secret"] not in str(list(acme.owner.user.tokens.values()))
    assert script.get("/api/v1/me/tokens/").json()["results"][0]["secret"] is None
    acme.owner.delete(f"/api/v1/me/tokens/{made['id']}/")
    acme.call("get", "areas/", 401, by=script)


def test_a_session_needs_its_csrf_token_to_change_anything(acme):
    forger = Client(enforce_csrf_checks=True)
    forger.force_login(acme.owner.user)
    acme.post("areas/", expect=403, by=forger, name="Yard")
    assert forger.post(acme.pages + "settings/areas/", {"name": "Yard"}).status_code == 403


def test_the_last_owner_cannot_leave(acme):
    (member,) = acme.owner.get("/api/v1/orgs/acme/members/").json()["results"]
    path = f"/api/v1/orgs/acme/members/{member['id']}/"
    assert acme.owner.delete(path).status_code == 400
    assert acme.owner.patch(path, {"is_owner": False}, "application/json").status_code == 400
    acme.member("second", is_owner=True)
    assert acme.owner.delete(path).status_code == 204


def test_a_new_password_ends_the_tokens_that_the_old_one_made(acme):
    script = bearer(services.create_token(acme.owner.user, "Script")[1])
    follow_reset(services.password_link(EMAIL))
    acme.call("get", "areas/", 401, by=script)
