"""What survives a long chain of rollovers, and what building an opening costs."""
