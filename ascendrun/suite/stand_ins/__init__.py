"""Modules for the scripts of tests, in place of packages that are not installed."""

import os
from importlib.util import find_spec


def stand_ins_folder() -> str | None:
    """What goes at the end of a script's PYTHONPATH, if anything has to."""
    return None if find_spec("tensorflow") else os.path.dirname(__file__)
