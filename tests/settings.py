"""The real settings, in a folder that is thrown away."""

import os
import tempfile
from pathlib import Path

from apps.files import bucket as buckets
from siteportal import datadir
from tests import services

_folder = tempfile.TemporaryDirectory(prefix="siteportal-test-")
os.environ["SITEPORTAL_DATA_DIR"] = _folder.name
datadir.prepare(Path(_folder.name))

os.environ["SITEPORTAL_SPARE_DISK_MB"] = "20"  # so that a small disk raises no alert
os.environ.update(dict.fromkeys(services.SETTINGS, ""))
if os.environ.get("SITEPORTAL_TEST_CLUSTER"):
    os.environ.update(services.fresh())
    buckets.at(os.environ["SITEPORTAL_S3_URL"]).make()

from siteportal.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
PUBLIC_URL = "https://site.test:8443"
SESSION_COOKIE_AGE = 20 * 365 * 86400  # tests move the clock
WHITENOISE_AUTOREFRESH = True  # or each new client lists every static file
if not DATABASE_URL:  # noqa: F405
    # So that the thread that follows events sees into a test's transaction.
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA read_uncommitted=1"  # noqa: F405
os.environ.update(dict.fromkeys(services.SETTINGS, ""))  # a portal that a test starts has its own
