from django.test import Client

from apps.overview import first_start
from tests.apps.cast import PASSWORD, work

FORM = {"organisation": "Acme", "email": "boss@example.com", "password": PASSWORD}


def link(with_demo=False):
    return first_start.link(with_demo).removeprefix("https://site.test:8443")


def test_only_the_newest_link_works_and_only_once(client):
    old, new = link(), link()
    assert client.post(old, FORM).status_code == 404
    assert client.post(new, FORM).status_code == 302
    assert client.get("/api/v1/me/").json()["is_operator"]
    assert client.get("/api/v1/orgs/acme/projects/").json()["count"] == 0
    assert Client().post(new, FORM | {"email": "second@example.com"}).status_code == 404


def test_the_demo_goes_through_the_real_analysis(client):
    client.post(link(with_demo=True), FORM)
    work()
    demo = "/api/v1/orgs/acme/projects/demo-site/"
    found = {span["found_label"] for span in client.get(demo + "spans/").json()["results"]}
    assert found >= {"drilling", "hammering", "jackhammer"}
    kinds = {alert["kind"] for alert in client.get(demo + "alerts/").json()["results"]}
    assert kinds == {"loud_work", "digging"}
    assert b"simulated" in client.get("/o/acme/p/demo-site/").content
