"""Where the package lies, for the parts that tell its files from a user's. They can then move freely."""

import os

PACKAGE = os.path.join(os.path.dirname(__file__), "")
