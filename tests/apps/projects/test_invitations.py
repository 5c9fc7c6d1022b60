from datetime import timedelta

from django.test import Client
from django.utils import timezone

from apps.accounts.models import User
from apps.projects.models import Invitation
from tests.apps.cast import PASSWORD, logged_in
from tests.running import free_port


def invite(tenant, email="new@example.com", **more):
    link = tenant.post("invitations/", email=email, roles=["inspector"], **more)["link"]
    assert link.startswith("https://site.test:8443/invitation/")
    return link.removeprefix("https://site.test:8443")


def test_with_no_mail_server_a_link_makes_the_account_once(acme, client):
    link = invite(acme)
    assert b"too common" in client.post(link, {"password": "password"}).content
    assert client.post(link, {"password": PASSWORD}).url == acme.pages
    assert client.get(acme.pages).status_code == 200
    assert acme.get("people/")[0]["roles"] == ["inspector"]
    assert Client().get(link).status_code == 404


def test_a_link_never_opens_an_account_that_exists(acme, rival, client):
    link = invite(acme, "Owner@rival.example")
    for holder in (client, acme.owner):
        holder.post(link, {"password": "chosen by the sender"})
    assert acme.get("people/") == []
    assert User.objects.get(email="owner@rival.example").check_password(PASSWORD)
    rival.owner.post(link)
    assert rival.owner.get(acme.pages).status_code == 200


def test_a_link_dies_when_replaced_or_expired(acme, client):
    first, second = invite(acme), invite(acme)
    assert (client.get(first).status_code, client.get(second).status_code) == (404, 200)
    with acme.inside():
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(second).status_code == 404


def test_a_manager_who_is_removed_leaves_no_way_back_in(acme, client):
    link = invite(acme, by=acme.person("manager"))
    acme.call("delete", f"people/{acme.get('people/')[0]['id']}/")
    assert client.get(link).status_code == 404


def test_by_mail_names_stay_text_and_the_sender_sees_no_link(acme, settings, mailoutbox):
    settings.HAS_MAIL = True
    acme.patch("", name="A & B\nBcc: x@example.com")
    assert acme.post("invitations/", email="new@example.com", roles=["viewer"])["link"] is None
    (mail,) = mailoutbox
    assert mail.recipients() == ["new@example.com"]
    assert mail.subject == "Join A & B Bcc: x@example.com on SitePortal"
    assert "https://site.test:8443/invitation/" in mail.body


def test_a_mail_server_that_is_down_gives_the_link_instead(acme, client, settings):
    settings.HAS_MAIL = True
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": free_port()}}}
    assert client.get(invite(acme)).status_code == 200


def test_the_operator_invites_an_organisation_and_cannot_look_inside(client):
    operator = logged_in(User.objects.create(email="op@example.com", is_operator=True))
    fields = {"name": "Builders", "email": "boss@example.com"}
    link = operator.post("/api/v1/operator/orgs/", fields, "application/json").json()["link"]
    client.post(link.removeprefix("https://site.test:8443"), {"password": PASSWORD})
    assert client.get("/o/builders/").status_code == 200
    assert operator.get("/o/builders/").status_code == 404
    again = operator.post("/api/v1/operator/orgs/", fields, "application/json").json()
    assert again["slug"] == "builders-2"  # the same name is no way into one that has an owner
