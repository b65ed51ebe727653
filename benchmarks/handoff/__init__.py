"""What checking a hand-off costs, and how often it cries wolf."""
