"""How CPU time and memory grow with each input."""
