"""The real settings, in a folder that is thrown away."""

import os
import tempfile
from pathlib import Path

from siteportal import datadir

_folder = tempfile.TemporaryDirectory(prefix="siteportal-test-")
os.environ["SITEPORTAL_DATA_DIR"] = _folder.name
datadir.prepare(Path(_folder.name))

from siteportal.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
PUBLIC_URL = "https://site.test:8443"
SESSION_COOKIE_AGE = 20 * 365 * 86400  # tests move the clock
WHITENOISE_AUTOREFRESH = True  # or each new client lists every static file
# So that the thread that follows events sees into a test's transaction.
DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA read_uncommitted=1"  # noqa: F405
