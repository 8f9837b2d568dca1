"""People: their skeleton, bodies, actions and routes."""
