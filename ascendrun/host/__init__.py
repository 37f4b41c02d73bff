"""The host program. `plan`, `execute` and `compare` work on arrays; the other modules deal with files."""
