"""A project's kernel unit tests: which there are, and what each is built from."""
