"""Backups through the command, and what they hold."""

import gzip
import hashlib
import json
import os
import subprocess
from collections import defaultdict

from apps.operations import vault
from tests.running import COMMAND

PASSPHRASE = "correct horse battery"


def command(*arguments, folder, env=None, status=0):
    env = os.environ | {"SITEPORTAL_BACKUP_PASSPHRASE": PASSPHRASE} | (env or {})
    line = [COMMAND, *map(str, arguments), "--data-dir", folder]
    done = subprocess.run(line, env=env, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout + done.stderr


def contents(path):
    """Each table's rows, and each file's hash."""
    rows, files = defaultdict(list), {}
    with path.open("rb") as file:
        for name, content in vault.members(file, PASSPHRASE):
            if name.startswith("rows/"):
                rows[name.split("/")[1]] += map(
                    json.loads, gzip.decompress(content.read()).splitlines()
                )
            elif name.startswith("files/"):
                files[name] = hashlib.sha256(content.read()).hexdigest()
    rows.pop("uptime.portal", None)  # which notes the backup itself
    rows["sessions.session"].sort(key=str)
    return dict(rows), files
