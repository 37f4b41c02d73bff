"""What is said about a kernel, and where in its source. Every other part uses this, and it uses none of them."""
