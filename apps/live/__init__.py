"""Numbered events and the WebSocket that carries them."""
