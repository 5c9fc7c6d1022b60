"""The home pages and the demo site."""
