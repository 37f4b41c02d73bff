"""Which kinds of core each kernel runs on."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from ascendrun.cpp.rewrite.functions import Function
from ascendrun.cpp.rewrite.tokens import Token, arguments_at, closing, spell, text_at
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.sides import CORES, Side
from ascendrun.device.enums import CORES_PER_BLOCK, MEMORY_AT, Hardware, KernelType

TASK_TYPE = "__ascendrun_task_type__"
QUALIFIERS = {"__vector__": KernelType.AIV_ONLY, "__cube__": KernelType.AIC_ONLY}
_ATTRIBUTES = {"aiv": "__vector__", "aic": "__cube__", "core_ratio": "__mix__"}  # the qualifier that each stands for
# The vendor's build passes over these for our chips.
_TYPES_OF_OTHER_CHIPS = ("AICORE", "VECTORCORE", "MIX_AICORE", "MIX_VECTOR_CORE")
_BY_CORES = {f"{cubes},{vectors}": kind for kind, (cubes, vectors) in CORES_PER_BLOCK.items()}
_MEMORY_NAMED = {
    **{("Hardware", memory.name): memory.name for memory in Hardware if memory.name not in ("GM", "MAX")},
    **{(enum, at.name): memory for at, memory in MEMORY_AT.items() for enum in ("TPosition", "QuePosition")},
}
_RAW_COPY = re.compile(r"(?:copy|load)_\w+_to_\w+")
_MEMORY_IN_RAW_COPIES = {"ubuf": "UB", "cbuf": "L1", "ca": "L0A", "cb": "L0B", "cc": "L0C"}
_MEMORIES_OF_MATMUL = {"ServedMatmuls": ("L1", "UB"), "CubeOnlyMatmuls": ("L1",), "MatmulImpl": ("L1",)}
# By the C++ for a tiling key. The default is under the empty string.
Kinds = dict[str, KernelType]


class KernelKinds:
    """For a whole program. Every build must agree on a kernel's kind, and a macro may hide it from some."""

    def __init__(self, texts: Mapping[Side, Sequence[Unit]]) -> None:
        self._texts = {side: texts[side] for side in CORES if side in texts}
        self._inferred = cache(self._infer)
        self.definitions = [
            (side, number, kernel)
            for side, units in self._texts.items()
            for number, unit in enumerate(units)
            for kernel in unit.kernels
            if kernel.body
        ]

    @property
    def sides(self) -> list[Side]:
        """Those on which any kernel runs."""
        kinds = {kind for _, number, kernel in self.definitions for kind in self.of(kernel, number).values()}
        cores = [CORES_PER_BLOCK[kind] for kind in kinds]
        is_used = {Side.CUBE: any(cubes for cubes, _ in cores), Side.VECTOR: any(vectors for _, vectors in cores)}
        return [side for side in CORES if is_used[side]]

    def of(self, kernel: Function, unit_number: int) -> Kinds:
        namesakes = [(side, each) for side, _, each in self.definitions if each.name.text == kernel.name.text]
        twins = [each for _, each in namesakes if each.name.place == kernel.name.place]
        kinds = next(filter(None, map(_declared, [*twins, kernel])), {})
        sides = {side for side, _ in namesakes}
        if len(sides) == 1:  # only one kind of core has it
            return {"": KernelType.AIC_ONLY if Side.CUBE in sides else KernelType.AIV_ONLY} | kinds
        return {"": self._inferred(unit_number)} | kinds

    def _infer(self, unit_number: int) -> KernelType:
        """Like the vendor's compiler, judge by the whole source: here, by the memories that it names."""
        texts = [token.text for units in self._texts.values() for token in units[unit_number].tokens]
        pairs = set(zip(texts, texts[2:], strict=False))
        named = {memory for pair, memory in _MEMORY_NAMED.items() if pair in pairs}
        copied = {word for name in filter(_RAW_COPY.fullmatch, set(texts)) for word in name.split("_")}
        named |= {memory for word, memory in _MEMORY_IN_RAW_COPIES.items() if word in copied}
        named |= {memory for word, memories in _MEMORIES_OF_MATMUL.items() if word in texts for memory in memories}
        if not named - {"UB"}:
            return KernelType.AIV_ONLY
        return KernelType.MIX_AIC_1_2 if "UB" in named or ("TBuf", ">") in pairs else KernelType.AIC_ONLY


def _declared(kernel: Function) -> Kinds:
    qualified = _qualified_kind([*kernel.head, *kernel.tail])
    return ({} if qualified is None else {"": qualified}) | dict(reversed([*_task_types(kernel.body)]))


def _task_types(body: Sequence[Token]) -> Iterator[tuple[str, KernelType]]:
    for index, token in enumerate(body):
        if token.text == TASK_TYPE:
            arguments = arguments_at(body, index)
            name = text_at(arguments, 0).removeprefix("KERNEL_TYPE_")
            if name in KernelType.__members__:
                yield spell(arguments[2:]), KernelType[name]
            elif name not in _TYPES_OF_OTHER_CHIPS:
                choices = ", ".join(f"KERNEL_TYPE_{kind.name}" for kind in KernelType)
                raise token.error(f"this is not a kernel type; choose one of {choices}")


def _qualified_kind(head: Sequence[Token]) -> KernelType | None:
    attributes_end = 0
    for index, token in enumerate(head):
        if (token.text, text_at(head, index + 1)) in (("__attribute__", "("), ("[", "[")):
            attributes_end = closing(head, index + 1)
        word = _ATTRIBUTES.get(token.text) if index < attributes_end else token.text
        if word in QUALIFIERS:
            return QUALIFIERS[word]
        if word == "__mix__":
            spelled = "".join(each.text for each in arguments_at(head, index))
            if spelled not in _BY_CORES:
                raise token.error(f"{token.text} takes (1, 2), (1, 1), (1, 0) or (0, 1), not ({spelled})")
            return _BY_CORES[spelled]
    return None
