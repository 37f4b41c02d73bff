"""Building a host program together with the generated API of its project, if it calls that."""

import re
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from ascendrun.cpp.building.build import build
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.product import Product
from ascendrun.cpp.program import run_main
from ascendrun.device.soc import Soc
from ascendrun.errors import AscendrunError, BadInput, Unsupported
from ascendrun.project.aclnn.headers import header_folder, source_of
from ascendrun.project.aclnn.offer import Offer
from ascendrun.project.includes import with_includes
from ascendrun.project.layout import Project
from ascendrun.project.staging import kernel_include_folders
from ascendrun.runtime import Runtime

_ACLNN = re.compile(r"\baclnn(?!Status\b|Init\b|Finalize\b)[A-Z#]\w*|\baclnn_(?!base\.h|util\.h)\w+\.h")


class Program(NamedTuple):
    built: Product
    offer: Offer | None = None  # if it calls a generated API

    def run(self, arguments: Sequence[str], runtime: Runtime) -> NoReturn:
        """In a child. `arguments` start with the program's name."""
        if self.offer is None:
            run_main(self.built, arguments, runtime)
        from ascendrun.project.aclnn.calls import ProjectOperators

        run_main(self.built, arguments, runtime, ProjectOperators(self.offer, runtime))


def build_program(sources: Sources, soc: Soc, project: Project | None) -> Program:
    sources = sources._replace(
        spare_folders=[*sources.spare_folders, *(kernel_include_folders(project) if project else ())]
    )
    sources.check()
    folders = [*sources.include_folders, *sources.spare_folders]
    files = with_includes([*sources.files, *sources.forced_includes], folders) if project else {}
    mentioned = {word for code in files.values() for word in _ACLNN.findall(code)}
    offer = Offer(project) if project and mentioned else None
    try:
        if offer is None or not offer.apis:
            return Program(build(sources, soc))
        folder = header_folder(offer.apis)
        included = mentioned - {file.name for file in files}
        declared = [api for api in offer.apis if api.launcher in mentioned and api.header not in included]
        sources = sources._replace(
            files=[*sources.files, *(folder / source_of(api) for api in declared)],
            include_folders=[*sources.include_folders, folder],
        )
        return Program(build(sources, soc), offer)
    except (BadInput, Unsupported) as error:
        raise _explained(error, offer) from None


def _explained(error: AscendrunError, offer: Offer | None) -> AscendrunError:
    """Says what stands behind each aclnn function that the compiler names."""
    names = [name for each in error.diagnostics for name in _ACLNN.findall(each.message)]
    if offer is None:
        notes = ["if this is the API of an operator project, name its folder with --project"] if names else []
    else:
        notes = [note for name in names if (note := offer.explain(name))]
    if not notes:
        return error
    first, *rest = str(error).split("\n")
    notes = list(dict.fromkeys(notes))
    lines = [*notes, *rest] if offer and isinstance(error, Unsupported) else [first, *rest, *notes]
    return type(error)("\n".join(lines)).at(error.diagnostics)
