"""Pages for projects, organisations and the way into them."""
