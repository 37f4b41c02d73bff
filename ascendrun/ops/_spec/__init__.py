"""What an operator is declared with. `ascendrun.ops` hands on the public names."""
