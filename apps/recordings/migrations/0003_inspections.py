from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recordings", "0002_cameras")]

    operations = [
        migrations.AddField(model_name="recording", name="is_practice", field=models.BooleanField(default=False, help_text="A trainee's: off the chart.")),
        migrations.AlterField(model_name="recording", name="start_origin", field=models.CharField(blank=True, choices=[("given", "as given"), ("tags", "from the file's own tags"), ("name", "from the file's name"), ("device", "from the device's clock"), ("portal", "from the portal's clock")], max_length=10)),
    ]
