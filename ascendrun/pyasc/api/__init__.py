"""pyasc's calls and classes, where they differ from the kernel language's."""
