"""Pages for recordings and devices."""
