"""Finding and running all that can be tested below a folder."""
