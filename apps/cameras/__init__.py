"""Cameras: their addresses, credentials, pictures and state."""
