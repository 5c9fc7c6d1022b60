"""Schemathesis against the whole API, as an owner who is also the operator: `make contract`.

Each request meets the same furnished project, since it is rolled back. No name resolves, so a
made-up camera address reaches nothing.
"""

import os
import random
import socket
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import hypothesis
import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from apps.accounts import services as accounts
from apps.accounts.models import User
from tests.apps.cast import Tenant
from tests.apps.furniture import fill, furnish_whole

schemathesis.serializer.alias("application/pdf", "application/octet-stream")
EXAMPLES = int(os.environ.get("EXAMPLES", 25))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.mark.django_db
def test_no_reply_is_an_error_or_outside_the_schema(
    rendered: Any,
    room: Any,
    settings: Any,
    monkeypatch: pytest.MonkeyPatch,
    tmp_path: Path,
) -> None:
    settings.MEDIA_ROOT, settings.REQUESTS_A_MINUTE = tmp_path, 10**9
    ids, *_ = furnish_whole(acme := Tenant("Acme"), rendered("dig"), room)
    User.objects.filter(pk=acme.owner.user.pk).update(is_operator=True)
    bearer = {"Authorization": f"Bearer {accounts.create_token(acme.owner.user, 'Trial')[1]}"}
    settings.ALLOW_PRIVATE_NETWORKS = False
    monkeypatch.setattr(socket, "getaddrinfo", only_the_services(socket.getaddrinfo))
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    schema = schemathesis.openapi.from_wsgi("/api/schema/?format=json", rolled_back(WSGIHandler()))
    statuses, faults, rng = Counter[int](), {}, random.Random(0)

    def attempt(case: schemathesis.Case) -> None:
        given = case.path_parameters
        given |= {k: v for k, v in (("org", "acme"), ("project", "tower")) if k in given}
        if "id" in given and rng.random() < 0.9:
            known = fill(case.path.partition("{id}")[0] + "<int:pk>", acme.project.path, ids)
            given["id"] = int(known.rpartition("/")[2])
        case.headers = {**case.headers, **bearer}
        case.cookies = {}
        response = case.call()
        statuses[response.status_code] += 1
        try:
            case.validate_response(response, checks=CHECKS)
        except BaseExceptionGroup as group:
            for each in group.exceptions:
                said = f"{each.title}: {each.message[:300]}"
                faults.setdefault((case.operation.label, said[:60]), (said, case.query, case.body))

    operations = [each.ok() for each in schema.get_all_operations()]
    for operation in operations:
        modes = (operation.as_strategy(generation_mode=mode) for mode in GenerationMode)
        for strategy in modes if os.environ.get("ONLY", "") in operation.label else ():
            thorough = hypothesis.settings(
                max_examples=EXAMPLES,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            try:
                thorough(hypothesis.given(strategy)(attempt))()
            except hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest:
                continue  # it takes nothing that could be wrong
    print(
        f"\n{len(operations)} operations, {statuses.total()} requests: {sorted(statuses.items())}"
    )
    for (label, _), about in faults.items():
        print(label, *(f"    {each!r:.400}" for each in about), sep="\n")
    assert not faults and statuses[200] > len(operations)


def rolled_back(handler: WSGIHandler) -> Any:
    def application(environ: Any, start: Any) -> list[bytes]:
        with transaction.atomic(), warnings.catch_warnings(action="ignore"):
            parts = list(handler(environ | {"REMOTE_ADDR": "127.0.0.1"}, start))
            transaction.set_rollback(True)
        return parts

    return application


def only_the_services(resolve: Any) -> Any:
    """The policy on outgoing addresses keeps cameras and channels off loopback."""

    def restricted(host: str, *args: Any, **kwargs: Any) -> Any:
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *args, **kwargs)

    return restricted
