"""Sensors, uploads, recordings and the spans found in them."""
