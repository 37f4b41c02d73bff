"""Playing the tapes against the clock, with the memory that cores share."""
