import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [("jobs", "0002_teaching"), ("projects", "0002_wearables"), ("recordings", "0004_teaching"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.CreateModel(
            name="Parcel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sense", models.CharField(blank=True, choices=[("sound", "Sound"), ("motion", "Wearables"), ("steps", "Work steps"), ("tools", "Tools"), ("excavation", "Cameras")], max_length=20)),
                ("key", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("received", models.BigIntegerField(default=0)),
                ("label", models.CharField(blank=True, help_text="Of the whole clip.", max_length=100)),
                ("group", models.CharField(blank=True, help_text="Its day, place or person.", max_length=100)),
                ("state", models.CharField(choices=[("arriving", "Arriving"), ("opening", "Opening"), ("previewed", "Ready to import"), ("importing", "Importing"), ("done", "Done")], default="arriving", max_length=10)),
                ("preview", models.JSONField(null=True)),
                ("job", models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job")),
                ("owner", models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL)),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project")),
            ],
            options={"ordering": ["-pk"]},
        ),
        migrations.CreateModel(
            name="Training",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sense", models.CharField(choices=[("sound", "Sound"), ("motion", "Wearables"), ("steps", "Work steps"), ("tools", "Tools"), ("excavation", "Cameras")], max_length=20)),
                ("asked_by", models.CharField(max_length=254)),
                ("started_at", models.DateTimeField(null=True)),
                ("parent", models.CharField(blank=True, help_text="The model that was in use.", max_length=200)),
                ("learnt", models.PositiveIntegerField(default=0, help_text="Examples.")),
                ("held", models.PositiveIntegerField(default=0, help_text="Examples that were kept to test it.")),
                ("comparison", models.JSONField(default=dict)),
                ("job", models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job")),
                ("model", models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name="training", to="recordings.sitemodel")),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project")),
            ],
            options={"ordering": ["-pk"]},
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sense", models.CharField(choices=[("sound", "Sound"), ("motion", "Wearables"), ("steps", "Work steps"), ("tools", "Tools"), ("excavation", "Cameras")], max_length=20)),
                ("key", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("name", models.CharField(max_length=255)),
                ("group", models.CharField(help_text="Never split between training and testing.", max_length=200)),
                ("reason", models.CharField(choices=[("wrong", "Alert marked wrong"), ("correction", "Corrected elsewhere"), ("alike", "More like one"), ("upload", "Uploaded"), ("unsure", "The model was unsure")], max_length=12)),
                ("rank", models.FloatField(default=0, help_text="The lowest is asked about first.")),
                ("source", models.CharField(help_text="Such as `alert:7`.", max_length=60, null=True)),
                ("window_s", models.JSONField(default=list, help_text="Its start and end, within the recording.")),
                ("is_ready", models.BooleanField(default=False)),
                ("problem", models.TextField(blank=True, help_text="Why it cannot be made ready.")),
                ("duration_s", models.FloatField(default=0)),
                ("frames", models.PositiveIntegerField(default=0)),
                ("suggestions", models.JSONField(default=list, help_text="The marks that the model would make.")),
                ("likeness", models.JSONField(default=list)),
                ("given_sha256", models.CharField(blank=True, help_text="Of an uploaded file.", max_length=64)),
                ("kept_sha256", models.CharField(blank=True, help_text="Of what an export holds.", max_length=64)),
                ("state", models.CharField(choices=[("waiting", "Waiting"), ("labelled", "Labelled"), ("skipped", "Skipped")], default="waiting", max_length=10)),
                ("marks", models.JSONField(help_text="Null until somebody has begun.", null=True)),
                ("tags", models.JSONField(default=list, help_text="Labels for the whole clip.")),
                ("checked", models.JSONField(default=list, help_text="The classes that were looked for.")),
                ("is_complete", models.BooleanField(default=False, help_text="Unmarked time holds none of them.")),
                ("seen", models.JSONField(default=list, help_text="The frames that were looked at.")),
                ("revision", models.PositiveIntegerField(default=0, help_text="0 until it is edited here.")),
                ("owner", models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to=settings.AUTH_USER_MODEL)),
                ("project", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project")),
                ("recording", models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="recordings.recording")),
            ],
            options={"ordering": ["rank", "pk"], "indexes": [models.Index(fields=["project", "sense", "state"], name="teaching_ex_project_ced01a_idx")], "constraints": [models.UniqueConstraint(fields=("project", "source"), name="one_example")]},
        ),
    ]
