"""What was stored before there were cameras opens whole."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.apps.cast import MONDAY_10PM


@pytest.mark.django_db(transaction=True)
def test_sound_data_is_the_same_after_the_later_migrations(acme):
    acme.post("sensors/", name="Mic")
    acme.upload(start=MONDAY_10PM)
    lists = ("sensors/", "recordings/", "uploads/", "spans/", "alerts/")
    before = [acme.get(path) for path in lists]
    later = ("toolmaps", "inspections", "zones", "permits", "cameras")
    earlier = [(app, "0001_initial") for app in ("accounts", "alerts", "recordings")]
    MigrationExecutor(connection).migrate([*((app, None) for app in later), *earlier])
    assert "cameras_camera" not in connection.introspection.table_names()
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert all(before) and [acme.get(path) for path in lists] == before


@pytest.mark.django_db(transaction=True)
def test_a_model_of_steps_that_was_loaded_stays_in_use(acme, figures_model):
    before = [("inspections", "0001_initial")]
    earlier = (
        MigrationExecutor(connection).migrate(before).apps.get_model("inspections", "StepModel")
    )
    row = earlier.objects.create(project_id=acme.project.pk, card={}, version="v", loaded_by="a")
    with (acme.project.folder / f"step-models/{row.pk}").draft() as folder:
        figures_model.copy(folder)
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert acme.get("senses/steps/")["knows"] == ["brush", "fix", "level"]
