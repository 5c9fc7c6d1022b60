"""The API of alerts and of how they are sent."""
