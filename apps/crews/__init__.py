"""Wearables: who wears one, their crews' time, and falls."""
