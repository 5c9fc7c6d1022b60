"""Permits to dig, and for hot or noisy work, and the work that was seen under them."""
