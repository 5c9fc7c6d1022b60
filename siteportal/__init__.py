"""Settings, routes, processes and the `siteportal` command."""
