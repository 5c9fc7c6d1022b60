"""The demo project. Its input is simulated, and goes through the real workers and models."""
