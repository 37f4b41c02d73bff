"""What the cases in `ascendrun.lang` share."""

import numpy as np

from ascendrun import lang as asc


def zeros(count):
    return np.zeros(count, np.float32)


def tensor(address):
    wrapped = asc.GlobalTensor()
    wrapped.set_global_buffer(address)
    return wrapped


def order(event):
    asc.set_flag(event, 0)
    asc.wait_flag(event, 0)
