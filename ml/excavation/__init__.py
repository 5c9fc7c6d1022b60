"""Unauthorised digging, from cameras."""
