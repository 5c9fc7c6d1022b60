"""Leased background work."""
