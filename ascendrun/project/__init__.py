"""Operator projects: folders with an `op_host/` and an `op_kernel/`, as the vendor's build takes them."""
