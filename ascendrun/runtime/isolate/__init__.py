"""The one way to start a process. Its crash or hang costs no finding, and nothing that it starts or makes is left.

this process     `Child` gives jobs, keeps the time, and reads the journal
  keeper         waits; when the child or this process ends, it ends the rest and removes their scratch folders
    child        does the jobs, and writes each finding to the journal at once
"""

from ascendrun.runtime.isolate.child import Child, run_in_child
from ascendrun.runtime.isolate.command import Completed, run_command
from ascendrun.runtime.isolate.ending import ClusterError, Ending, TimedOut, Unexpected
from ascendrun.runtime.isolate.inside import building, end_with_error, is_debugged, record_end
from ascendrun.runtime.isolate.pool import Pool, host_cores
from ascendrun.runtime.isolate.scratch import lasting_folder, scratch_folder
from ascendrun.runtime.isolate.workers import STOPS, Workers, Workplace

__all__ = [
    "STOPS", "Child", "ClusterError", "Completed", "Ending", "Pool", "TimedOut", "Unexpected", "Workers", "Workplace",
    "building", "end_with_error", "host_cores", "is_debugged", "lasting_folder", "record_end", "run_command",
    "run_in_child", "scratch_folder",
]  # fmt: skip
