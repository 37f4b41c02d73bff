"""What a run adds up to, and the forms that show it."""
