"""Activity from sound."""
