"""Running an installation: its health, backups, and organisations as a whole."""
