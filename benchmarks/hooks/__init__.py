"""The cost of reverify-hook, and the time from a receipt to the fresh session."""
