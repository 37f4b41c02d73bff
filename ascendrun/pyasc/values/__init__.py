"""pyasc's numbers and handles, and how they reach the device."""
