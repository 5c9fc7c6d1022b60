"""The planned tasks, and how what was observed compares with them."""
