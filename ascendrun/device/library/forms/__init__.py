"""How a library call, its scratch and its host queries are declared."""
