"""The pages of alerts and of how they are sent."""
