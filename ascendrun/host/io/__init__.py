"""Files: reading an operator's inputs, and writing outputs and test data."""
