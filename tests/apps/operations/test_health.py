"""Probes, metrics, checks and logs."""

import json
import logging
import os
import subprocess
import sys

from prometheus_client.parser import text_string_to_metric_families

from apps.jobs import processes
from apps.operations import checks
from siteportal import logs
from tests.apps.furniture import furnish_inspections


def faults():
    return [x.fault for its in checks.examine(True).values() for x in its if not x.is_advice]


def test_metrics_are_behind_their_token(acme, client, settings):
    acme.upload(b"sound", analyse=False)
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    settings.METRICS_TOKEN = "secret"
    assert acme.owner.get("/metrics").status_code == 401
    text = client.get("/metrics", headers={"Authorization": "Bearer secret"}).text
    families = {each.name: each.samples for each in text_string_to_metric_families(text)}
    waiting = {each.labels["queue"]: each.value for each in families["siteportal_jobs_waiting"]}
    assert waiting == {"live": 0, "analysis": 1, "training": 0}


def test_a_probe_may_ask_by_address(client):
    assert client.get("/healthz", headers={"Host": "10.0.0.5:8000"}).status_code == 200


def test_each_fault_is_named(acme, settings):
    furnish_inspections(acme)
    assert faults() == ["None is running."]
    processes.pulse("worker", queues=lambda: "live,analysis")()
    next(each for each in acme.project.folder.files() if each.name.endswith("pdf")).write(b"%PDF")
    settings.SECRET_KEY = "another"
    said = " ".join(faults())
    for fault in ("No courier", "the training queue", "another secret key", "pdf has been changed"):
        assert fault in said


def test_the_log_is_json_and_holds_no_secret():
    told = "rtsp://admin:hun@ter2@cam/1 /invitation/hunter2/ /push/?token=hunter2 Bearer hunter2"
    try:
        raise ValueError(told)
    except ValueError:
        record = logging.LogRecord("a", logging.ERROR, "", 1, "%s\n", (told,), sys.exc_info())
    record.request = "hunter2"
    line, plain = logs.Json().format(record), logs.Plain().format(record)
    assert "ter2" not in line + plain and "\n" not in line
    assert "rtsp://***@cam/1" in json.loads(line)["traceback"]


def test_the_deployment_checks_find_nothing_under_tls(tmp_path):
    env = {"SITEPORTAL_PUBLIC_URL": "https://portal.example", "SITEPORTAL_DATA_DIR": str(tmp_path)}
    env |= {"SITEPORTAL_SECRET_KEY": os.urandom(32).hex()}
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level=INFO"]
    done = subprocess.run(
        [*command, "--settings=siteportal.settings"], env=os.environ | env, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


def test_hsts_is_sent_under_tls_but_not_for_localhost(client):
    assert "max-age" in client.get("/connect/", secure=True)["Strict-Transport-Security"]
    for more in ({}, {"secure": True, "headers": {"Host": "localhost:8443"}}):
        assert "Strict-Transport-Security" not in client.get("/connect/", **more)
