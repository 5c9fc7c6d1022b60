import django.db.models.deletion
from django.db import migrations, models

import apps.recordings.models


class Migration(migrations.Migration):
    dependencies = [("projects", "0002_wearables"), ("recordings", "0003_inspections")]

    operations = [
        migrations.CreateModel(name="Promotion", fields=[("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID"))], options={"ordering": ["-pk"]}),
        migrations.CreateModel(
            name="SiteModel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sense", models.CharField(max_length=20)),
                ("version", models.CharField(max_length=200)),
                ("place", models.CharField(default=apps.recordings.models._new_place, help_text="In the project's folder.", max_length=60)),
                ("origin", models.CharField(max_length=120)),
                ("made_by", models.CharField(max_length=254)),
                ("made_at", models.DateTimeField(auto_now_add=True)),
                ("is_shared", models.BooleanField(default=False, help_text="With its organisation's projects.")),
            ],
            options={"ordering": ["-pk"]},
        ),
        migrations.AddIndex(model_name="span", index=models.Index(condition=models.Q(("decided_at__isnull", False)), fields=["project"], name="decided")),
        migrations.AddField(model_name="promotion", name="project", field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project")),
        migrations.AddField(model_name="sitemodel", name="project", field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project")),
        migrations.AddField(model_name="promotion", name="model", field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="recordings.sitemodel")),
    ]
