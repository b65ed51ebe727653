"""What every benchmark shares: the program under test, records, statistics and timing."""
