"""What ACL is to a chip: memory, streams and launches. It attaches the listeners to the device."""

from ascendrun.report.findings import Finding, Location, Report
from ascendrun.runtime.runtime import LaunchFailed, Options, Runtime, Stream

__all__ = ["Finding", "LaunchFailed", "Location", "Options", "Report", "Runtime", "Stream"]
