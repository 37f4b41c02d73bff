"""The vendor's library calls. Each is one step, whatever it takes on a chip."""
