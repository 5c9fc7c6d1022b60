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


def test_the_demo_goes_through_the_real_analysis_and_goes_in_one_click(client):
    client.post(link(with_demo=True), FORM)
    work()
    api, pages = "/api/v1/orgs/acme/projects/demo-site/", "/o/acme/p/demo-site/"

    def listed(path, field):
        return {each[field] for each in client.get(api + path).json()["results"]}

    assert "failed" not in listed("jobs/", "state")
    assert listed("spans/", "found_label") >= {"drilling", "hammering", "jackhammer", "brush"}
    assert listed("alerts/", "kind") == {"hot_work", "wrong_order", "trip_hazard"}
    assert listed("inspections/", "state") == {"passed", "failed"}
    assert all(listed("reports/", "sha256"))
    assert [x.state for x in client.get(pages + "plan/").context["progress"]] == [
        "unobserved",
        "as_planned",
        "over",
        "late",
    ]
    assert "Overhead" in client.get(pages + "crews/").text and "simulated" in client.get(pages).text
    hook = {"name": "H", "transport": "webhook", "settings": {"url": "http://192.168.0.9/"}}
    assert "sends nothing" in client.post(api + "channels/", hook, "application/json").text
    client.post(pages + "settings/delete/")
    assert client.get(pages).status_code == 404
