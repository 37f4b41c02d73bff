"""A measure of work that, unlike time, is the same on every run."""

import gc
import sys


def calls_made(function, *args, **keywords):
    """How many functions run, in Python or built in, until this one returns."""
    count = 0

    def note(frame, event, argument):
        nonlocal count
        count += event in ("call", "c_call")

    before = sys.getprofile()
    gc.disable()  # a collection would count the finalisers of whatever earlier tests left
    sys.setprofile(note)
    try:
        function(*args, **keywords)
    finally:
        sys.setprofile(before)
        gc.enable()
    return count
