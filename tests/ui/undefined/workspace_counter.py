"""A counter in the workspace is taken to start at zero."""

import sys

import ascendrun
from ascendrun import lang as asc
from tests.ui.kit import tensor

REPAIRED = "repaired" in sys.argv


@asc.jit
def kernel(workspace):
    counter = tensor(workspace.view(asc.float32))
    if REPAIRED:
        counter.set_value(0, 0.0)
    counter.set_value(0, counter.get_value(0) + 1)  # here


report = ascendrun.launch(kernel, ascendrun.workspace(32), strict=True)
