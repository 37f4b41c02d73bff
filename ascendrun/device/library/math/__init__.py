"""Element-wise functions and activations."""
