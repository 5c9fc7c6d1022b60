"""What the code and its descriptions must agree on."""

import pytest
from django.core.management import call_command
from django_scopes import ScopeError, scopes_disabled

from apps.recordings.models import Span


def test_the_schema_is_valid_complete_and_open(client, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    paths = client.get("/api/schema/?format=json").json()["paths"]
    assert "/api/v1/orgs/{org}/projects/{project}/spans/{id}/confirm/" in paths


def test_the_migrations_are_up_to_date():
    with scopes_disabled():
        call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_a_query_outside_any_scope_raises():
    with pytest.raises(ScopeError):
        Span.objects.count()
