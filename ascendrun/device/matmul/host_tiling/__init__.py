"""The host's classes that work out a TCubeTiling: first the piece of each core, then its blocks, then its loads."""
