"""C++ declarations for the device's tables."""
