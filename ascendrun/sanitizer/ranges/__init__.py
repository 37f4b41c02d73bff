"""Sets of addresses. They know nothing of pipes or findings."""
