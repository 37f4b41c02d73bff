"""The high-level library: calls that a chip runs as many vector instructions, with scratch space in UB."""
