"""What the listeners have to say about a device's launches."""

from typing import TYPE_CHECKING

from ascendrun.sanitizer import findings

if TYPE_CHECKING:
    from ascendrun.profiler.profile import Profile


class Report(findings.Report):
    """The findings and, if the options ask for one, the profile."""

    profile: "Profile | None" = None
