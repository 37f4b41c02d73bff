"""The errors that end a run. The command line turns each into its exit code."""


class AscendrunError(Exception):
    """Base of every error that has a message for the user."""


class BadInput(AscendrunError):
    """A usage error, a missing or malformed file, a compile error or an output that cannot be written."""


class Unsupported(AscendrunError):
    """Valid Ascend code that is not simulated. The message names it."""
