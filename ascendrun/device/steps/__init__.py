"""Decoded instructions: their effects, how those run, and what observers hear of them."""
