"""A signed report: what it says, its PDF, its seal, and the export of many."""
