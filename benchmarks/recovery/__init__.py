"""How well and how fast reverify recovers code."""
