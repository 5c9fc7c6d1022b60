"""Zones in which nobody may dig, and the alerts that they raise."""
