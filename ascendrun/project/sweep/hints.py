"""All that a project can tell a sweep."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ascendrun.dtypes import DType
from ascendrun.ops._spec.hints import Hints, Sample
from ascendrun.project.definition import TYPE_NAMES, Attr, Definition
from ascendrun.project.layout import Project, code_of
from ascendrun.project.sweep.input_values import is_count, is_index, words_of
from ascendrun.project.sweep.samples import samples_in

# The values of `ge::DataType`, as attributes such as dst_type hold them.
_TYPE_CODES = {
    **{"DT_FLOAT": 0, "DT_FLOAT16": 1, "DT_INT8": 2, "DT_INT32": 3, "DT_UINT8": 4, "DT_INT16": 6, "DT_UINT16": 7},
    **{"DT_UINT32": 8, "DT_INT64": 9, "DT_UINT64": 10, "DT_DOUBLE": 11, "DT_BOOL": 12, "DT_BF16": 27},
}
_OUTPUT_TYPE = re.compile(r"(dst|out|output|y)?_?d?type", re.IGNORECASE)
_COMPARED_WORD = re.compile(r'(?:strn?cmp\s*\([^;"]*|[=!]=\s*|\{\s*)"(\w{1,20})"')
_AXES = {"axis", "dim", "dimension", "axe"}
_OVERWRITES = {"scatter", "put", "update", "scatterupdate", "fill", "assign"}


def hints_of(project: Project, definition: Definition) -> Hints:
    samples, words = samples_in(project, definition), _compared_words(project, definition)
    name = words_of(definition.name)
    return Hints(
        samples,
        indices={port.name for port in definition.inputs if is_index(port)},
        counts={port.name for port in definition.inputs if is_count(port)},
        needs_distinct_indices=bool(name & _OVERWRITES) and "add" not in name,
        attribute_guesses={each.name: _guesses(each, samples, words) for each in definition.attributes},
        attribute_variants={each.name: _variants(each, words) for each in definition.attributes},
        typed_attributes=partial(_typed_attributes, definition),
        infers_shapes=definition.has_shape_inference,
    )


def _compared_words(project: Project, definition: Definition) -> list[str]:
    """What the host side compares strings with: the likely choices of a string attribute."""
    if all(each.kind != "String" for each in definition.attributes):
        return []
    sources = [code for code in map(code_of, project.host_sources) if "GetAttr" in code]
    return list(dict.fromkeys(word for code in sources for word in _COMPARED_WORD.findall(code)))


def _guesses(attribute: Attr, samples: Sequence[Sample], words: Sequence[str]) -> list[Any]:
    shown = [sample.attributes[attribute.name] for sample in samples if attribute.name in sample.attributes]
    is_axis = bool(words_of(attribute.name) & _AXES)
    item = 0 if is_axis or "pad" in attribute.name else 1
    by_kind: Mapping[str, Sequence[Any]] = {
        "Int": [0, -1] if is_axis else [2, 1, 8],
        "Float": [1.0],
        "Bool": [False],
        "String": words,
        "ListInt": [(item,) * length for length in range(1, 6)],
        "ListFloat": [(1.0,)],
        "ListBool": [(True,) * length for length in range(1, 4)],
    }
    return list(dict.fromkeys([*shown[:2], *by_kind.get(attribute.kind, ())]))


def _variants(attribute: Attr, words: Sequence[str]) -> Sequence[Any]:
    if attribute.kind == "Bool":
        return [False, True]
    if attribute.kind == "Int" and words_of(attribute.name) & _AXES and "keep" not in attribute.name:
        return [0, 1]
    # Words that are near the default in the source belong to the same comparison.
    at = words.index(attribute.default) if attribute.default in words else None
    return [] if at is None else words[max(at - 2, 0) : at + 3]


def _typed_attributes(definition: Definition, types: Mapping[str, DType]) -> dict[str, Any]:
    names = [each.name for each in definition.attributes if each.kind == "Int" and _OUTPUT_TYPE.fullmatch(each.name)]
    return {name: _TYPE_CODES[TYPE_NAMES[types[port.name]]] for name in names for port in definition.outputs[:1]}
