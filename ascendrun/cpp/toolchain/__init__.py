"""The system's programs: the compiler, and the tool that turns addresses into lines."""
