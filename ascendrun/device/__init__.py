"""The simulated chip. It executes and announces; it knows nothing of who listens or drives it."""
