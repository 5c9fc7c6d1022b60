"""How long a project keeps what it has recorded."""
