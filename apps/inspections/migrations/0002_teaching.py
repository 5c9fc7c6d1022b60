from django.db import migrations


def keep_step_models(apps, schema_editor):  # noqa: ANN001, ANN201
    """Each stays in its folder, and in use."""
    models, promotions = (apps.get_model("recordings", name).objects for name in ("SiteModel", "Promotion"))
    for old in apps.get_model("inspections", "StepModel").objects.all():
        new = models.create(project_id=old.project_id, sense="steps", version=old.version, place=f"step-models/{old.pk}", origin="Imported", made_by=old.loaded_by)
        models.filter(pk=new.pk).update(made_at=old.loaded_at)
        promotions.create(project_id=old.project_id, model=new)


class Migration(migrations.Migration):
    dependencies = [("inspections", "0001_initial"), ("recordings", "0004_teaching")]

    operations = [migrations.RunPython(keep_step_models, migrations.RunPython.noop), migrations.RemoveConstraint(model_name="stepmodel", name="one_step_model"), migrations.DeleteModel(name="StepModel")]
