"""One reader for the tables that wearables and phones save, by the meaning of their columns."""
