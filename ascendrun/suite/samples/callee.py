"""The project whose generated API a sample calls. Its own build takes that from an installed package."""

import re
from collections.abc import Sequence
from pathlib import Path

from ascendrun.errors import BadInput
from ascendrun.project.layout import Project, code_of, is_project

_CALLED = re.compile(r"\baclnn(\w+?)(?:Tensor)?GetWorkspaceSize\s*\(")
_LEVELS = 2  # how far up, and then down again, the usual layouts have it


def project_called_by(folder: Path, sources: Sequence[Path]) -> Project | None:
    """The one around the sample, or else the nearest that defines an operator which it calls."""
    if around := Project.around(folder):
        return around
    called = {name for source in sources if source.is_file() for name in _CALLED.findall(code_of(source))}
    called |= {f"{name}Tensor" for name in called} | {re.sub(r"V\d+$", "", name) for name in called}
    for level, above in enumerate(folder.parents[:_LEVELS] if called else (), 1):
        below = (each for depth in range(level) for each in sorted(above.glob("[!.]*" + "/[!.]*" * depth)))
        near = (Project(each) for each in below if is_project(each))
        found = [each for each in near if called.intersection(each.operator_names)]
        if len(found) > 1:
            places = " and ".join(str(each.folder) for each in found)
            raise BadInput(f"the operator that it calls is defined in {places}; choose with 'ascendrun run --project'")
        if found:
            return found[0]
    return None
