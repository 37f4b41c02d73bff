"""What the vendor's build learns from a kernel's preprocessed text, before it builds each key."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.entries import Declared, device_texts, entries_in
from ascendrun.errors import BadInput
from ascendrun.project.template_key import TemplateKeys
from ascendrun.runtime.isolate import building

# As project_entry.h and tiling_data.h spell them.
_NOTE = re.compile(rb'"ascendrun " "(\w+)" " " "((?:[^"\\\n]|\\.)*)"')
_KEY = re.compile(rb"\(::ascendrun::tiling_key\(\) == \(([^;{}]*?)\)\)")
_NUMBER = re.compile(r"[ (]*(0[xX][0-9a-fA-F]+|[1-9]\d*|0)[uUlL]*[ )]*")
_KEYED_STRUCT = re.compile(r'((?:\\".*\\" *)+), *(.+)')


class Survey(NamedTuple):
    entries: Sequence[Declared]
    compared_keys: Sequence[int] | None  # with TILING_KEY_IS; None if one is not a plain number
    template: TemplateKeys | None
    default_struct: str | None
    keyed_structs: Sequence[tuple[str, str]]  # a condition on TILING_KEY_VAR, and the struct


@building()
def survey(sources: Sources, tied: Mapping[tuple[str, int], tuple[str, str]]) -> Survey:
    texts = device_texts(sources)
    notes: dict[str, list[str]] = {}
    for kind, text in dict.fromkeys(found for each in texts for found in _NOTE.findall(each)):
        notes.setdefault(kind.decode(), []).append(os.fsdecode(text))
    entries = list(dict.fromkeys(entry for text in texts for entry in entries_in(text)))
    numbers = [_NUMBER.fullmatch(os.fsdecode(key)) for text in texts for key in _KEY.findall(text)]
    compared = sorted({int(each[1], 0) for each in numbers if each}) if all(numbers) else None
    template = None
    if "arguments" in notes:
        try:
            template = TemplateKeys(notes["arguments"][0], ", ".join(notes.get("selections", [])), tied)
        except BadInput as error:
            raise BadInput(f"{entries[0].file}: {error}" if entries else str(error)) from None
    keyed = [found for found in map(_KEYED_STRUCT.fullmatch, notes.get("keyed_struct", [])) if found]
    structs = [(found[1].replace('\\"', " "), found[2]) for found in keyed]
    return Survey(entries, compared, template, next(iter(notes.get("default_struct", [])), None), structs)
