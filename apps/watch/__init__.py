"""The watcher: the service that looks at every live camera."""
