#!/usr/bin/env python3
"""Django's own commands, for developers. Operators use `siteportal`."""

import os

from django.core.management import execute_from_command_line

from siteportal import datadir

if __name__ == "__main__":
    datadir.prepare(datadir.chosen())
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "siteportal.settings")
    execute_from_command_line()
