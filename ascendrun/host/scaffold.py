"""Writing a new operator from the templates."""

import keyword
import os
from pathlib import Path
from string import Template

from ascendrun.errors import BadInput
from ascendrun.host.io.files import about, check_outputs, write_files

_TEMPLATES = Path(__file__).with_name("templates")
_SUFFIX = ".in"
_PARTS = {"python": ("operator", "python"), "cpp": ("operator", "cpp"), "project": ("project",)}


def write_operator(folder: Path, form: str) -> list[Path]:
    """The folder must be new or empty. Its name is the operator's, and a Python package's."""
    name = folder.name
    if not (name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise BadInput(f"'{name}' cannot name an operator: use letters, digits and _, as for a Python package")
    with about(folder):
        if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
            raise BadInput("exists already; choose another name")
    contents, names = {}, {"name": name, "Name": "".join(word[:1].upper() + word[1:] for word in name.split("_"))}
    if form == "project" and not names["Name"][:1].isalpha():
        raise BadInput(f"'{name}' cannot name a project: its operator's class needs a letter to start with")
    for part in (_TEMPLATES / part for part in _PARTS[form]):
        for source in sorted(part.rglob(f"*{_SUFFIX}")):
            target = folder / str(source.relative_to(part)).removesuffix(_SUFFIX).replace("NAME", name)
            contents[target] = [Template(source.read_text(encoding="utf-8")).substitute(names).encode()]
    check_outputs(list(contents))
    write_files(contents)
    return sorted(contents)
