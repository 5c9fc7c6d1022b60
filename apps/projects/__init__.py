"""Projects, roles, areas and working hours, and the gate that every request passes."""
