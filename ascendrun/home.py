"""The package's version, and where it lies, for the parts that tell its files from a user's."""

import os

VERSION = "0.1.0"
PACKAGE = os.path.join(os.path.dirname(__file__), "")
