"""Writing a new operator from the templates."""

import keyword
import os
from pathlib import Path
from string import Template

from ascendrun.errors import BadInput
from ascendrun.host.io.files import about, check_outputs, write_files

_TEMPLATES = Path(__file__).with_name("templates")
_SUFFIX = ".in"


def write_operator(folder: Path, language: str) -> list[Path]:
    """The folder must be new or empty. Its name is the operator's, and a Python package's."""
    name = folder.name
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise BadInput(f"'{name}' cannot name an operator: use letters, digits and _, as for a Python package")
    with about(folder):
        if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise BadInput("exists already; choose another name")
    contents = {}
    for source in sorted([*_TEMPLATES.glob(f"*{_SUFFIX}"), *(_TEMPLATES / language).glob(f"*{_SUFFIX}")]):
        target = folder / source.name.removesuffix(_SUFFIX).replace("NAME", name)
        contents[target] = [Template(source.read_text(encoding="utf-8")).substitute(name=name).encode()]
    check_outputs(list(contents))
    write_files(contents)
    return sorted(contents)
