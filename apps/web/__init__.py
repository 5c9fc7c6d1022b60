"""What every page and API view shares: forms, components, streamed replies."""
