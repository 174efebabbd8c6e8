"""What may be requested, and when. Pure logic: the time comes in as an argument, and nothing here does I/O."""
