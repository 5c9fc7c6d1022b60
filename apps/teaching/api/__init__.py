"""The API for teaching."""
