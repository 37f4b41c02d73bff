"""What ACL is to a chip: memory, streams and launches. It attaches the listeners to the device."""

from ascendrun.runtime.acl import LaunchFailed, Options, Runtime, Stream
from ascendrun.runtime.report import Report
from ascendrun.sanitizer.findings import Finding, Location

__all__ = ["Finding", "LaunchFailed", "Location", "Options", "Report", "Runtime", "Stream"]
