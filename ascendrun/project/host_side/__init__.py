"""A project's `op_host/`: built against the headers in cpp/include/op_host, and run in a child process."""

from ascendrun.project.host_side.calling import HostSide

__all__ = ["HostSide"]
