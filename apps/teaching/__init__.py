"""Labelling a site's own examples, training on them, and choosing the model in use."""
