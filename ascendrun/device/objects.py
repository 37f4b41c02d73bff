"""The classes of the API. Importing this declares them all."""

from ascendrun.device import allocator, pipe, pools, que_sync, queues, tbuf, tensor_list  # noqa: F401
