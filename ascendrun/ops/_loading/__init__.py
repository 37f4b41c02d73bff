"""Finding an operator, importing a user's, and checking it against the form."""
