"""Permits to dig, and the work that was seen under them."""
