"""Activities and falls, from sensors that are worn."""
