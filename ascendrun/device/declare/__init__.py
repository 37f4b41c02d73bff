"""The tables of calls and classes, from which every language's face and the docs come."""
