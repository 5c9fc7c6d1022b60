"""The portal's own silence: keeping it from happening, and owning up to it."""
