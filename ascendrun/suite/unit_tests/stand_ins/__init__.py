"""Modules for the scripts of tests, in place of packages that are not installed."""
