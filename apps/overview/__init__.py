"""The home pages, the daily report and the demo site."""
