"""Signals and scenes whose truth is known."""
