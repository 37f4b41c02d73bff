"""The Matmul object, and the tiling that a host works out for it."""
