"""Events between the pipes of a core, and flags between cores."""
