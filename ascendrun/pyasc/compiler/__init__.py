"""What pyasc's compiler does to a kernel, done while it runs."""
