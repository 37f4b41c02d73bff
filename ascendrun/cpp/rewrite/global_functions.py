"""Turning each `__global__` function into one that launches its own body, on the right kinds of core."""

from collections.abc import Iterator, Sequence

from ascendrun.cpp.rewrite.parameter_names import value_parameters
from ascendrun.cpp.rewrite.tokens import Edits, Token, closing, text_at
from ascendrun.device.enums import CORES_PER_BLOCK, MEMORY_AT, Hardware, KernelType

_TASK_TYPE = "__ascendrun_task_type__"
_QUALIFIERS = {"__vector__": KernelType.AIV_ONLY, "__cube__": KernelType.AIC_ONLY}
_BY_CORES = {cores: kind for kind, cores in CORES_PER_BLOCK.items()}
_NOT_THE_NAME = ("__mix__", "__attribute__", "decltype")
_MEMORY_NAMED = {
    **{("Hardware", memory.name): memory.name for memory in Hardware if memory.name not in ("GM", "MAX")},
    **{(enum, at.name): memory for at, memory in MEMORY_AT.items() for enum in ("TPosition", "QuePosition")},
}


def rewrite_kernels(tokens: Sequence[Token], edits: Edits) -> None:
    """`tokens` are the user's own."""
    for index, token in enumerate(tokens):
        if token.text == "__global__":
            _wrap_body(tokens, index, edits)
        if token.text == "__global__" or token.text in _QUALIFIERS:
            edits.replace([token])
        elif token.text in ("__mix__", _TASK_TYPE):
            edits.replace(tokens[index : index + len(_arguments(tokens, index)) + 3])
        elif token.text == "constexpr" and text_at(tokens, index - 1) == "if" and _asks_core_kind(tokens, index):
            edits.replace([token])  # one build serves both kinds of core, so the kind is known only when it runs


def _arguments(tokens: Sequence[Token], index: int) -> Sequence[Token]:
    if text_at(tokens, index + 1) != "(":
        raise tokens[index].error(f"{tokens[index].text} needs its arguments in parentheses")
    return tokens[index + 2 : closing(tokens, index + 1)]


def _asks_core_kind(tokens: Sequence[Token], index: int) -> bool:
    return any(token.text == "g_coreType" for token in _arguments(tokens, index))


def _wrap_body(tokens: Sequence[Token], index: int, edits: Edits) -> None:
    first = index
    while text_at(tokens, first - 1) not in ("", ";", "{", "}"):
        first -= 1
    at, angles, opener = index, 0, None
    while text_at(tokens, at) not in ("", ";", "{"):
        angles += (tokens[at].text == "<") - (tokens[at].text == ">")
        if tokens[at].text in ("(", "["):
            if opener is None and tokens[at].text == "(" and not angles and tokens[at - 1].text not in _NOT_THE_NAME:
                opener = at
            at = closing(tokens, at)
        at += 1
    if opener is None or text_at(tokens, at) != "{":
        return
    end = closing(tokens, at)
    kind = _kind_expression(tokens, range(first, at), range(at, end), edits)
    parameters = ", ".join(
        f'::ascendrun::Parameter{{"{name}", __builtin_addressof({name}), sizeof({name})}}{"..." * is_pack}'
        for name, is_pack in value_parameters(tokens[opener + 1 : closing(tokens, opener)])
    )
    enter = f'::ascendrun::enter("{_name_before(tokens, opener)}", {kind}, {{{parameters}}}, [=]() mutable {{'
    edits.insert(tokens[at].end, enter)
    edits.insert(tokens[end].start, "});")


def _name_before(tokens: Sequence[Token], index: int) -> str:
    """The function's name, which in a specialisation comes before template arguments."""
    depth = 0
    for token in reversed(tokens[:index]):
        depth += (token.text == ">") - (token.text == "<")
        if not depth and token.is_name:
            return token.text
    return "the kernel"


def _kind_expression(tokens: Sequence[Token], head: range, body: range, edits: Edits) -> str:
    """C++ that gives the name of the kernel's type, which may depend on the tiling key."""
    in_body = list(_task_types(tokens, body))
    kind = _default_of(in_body) or _qualified_kind(tokens, head) or _inferred_kind(tokens)
    keyed = [f'::ascendrun::tiling_key() == ({edits.spell(key)}) ? "{name}" : ' for name, key in in_body if key]
    return "".join(keyed) + f'"{kind}"'


def _task_types(tokens: Sequence[Token], within: range) -> Iterator[tuple[str, Sequence[Token]]]:
    """Each KERNEL_TASK_TYPE, as the name of the type and the tiling key that it is for."""
    for index in within:
        if tokens[index].text == _TASK_TYPE:
            arguments = _arguments(tokens, index)
            name = text_at(arguments, 0).removeprefix("KERNEL_TYPE_")
            if name not in KernelType.__members__:
                choices = ", ".join(f"KERNEL_TYPE_{kind.name}" for kind in KernelType)
                raise tokens[index].error(f"this is not a kernel type of these chips; choose one of {choices}")
            yield name, arguments[2:]


def _default_of(task_types: Sequence[tuple[str, Sequence[Token]]]) -> str | None:
    return next((name for name, key in task_types if not key), None)


def _qualified_kind(tokens: Sequence[Token], head: range) -> str | None:
    for index in head:
        if tokens[index].text in _QUALIFIERS:
            return _QUALIFIERS[tokens[index].text].name
        if tokens[index].text == "__mix__":
            spelled = "".join(token.text for token in _arguments(tokens, index))
            kinds = {f"{cubes},{vectors}": kind for (cubes, vectors), kind in _BY_CORES.items()}
            if spelled not in kinds:
                raise tokens[index].error(f"__mix__ takes (1, 2), (1, 1), (1, 0) or (0, 1), not ({spelled})")
            return kinds[spelled].name
    return None


def _inferred_kind(tokens: Sequence[Token]) -> str:
    """Like the vendor's compiler, judge by the whole source: here, by the memories that it names."""
    texts = [token.text for token in tokens]
    named = {_MEMORY_NAMED.get(pair) for pair in zip(texts, texts[2:], strict=False)} - {None}
    if not named - {"UB"}:
        return KernelType.AIV_ONLY.name
    uses_default_buffer = ("TBuf", ">") in zip(texts, texts[2:], strict=False)
    return (KernelType.MIX_AIC_1_2 if "UB" in named or uses_default_buffer else KernelType.AIC_ONLY).name
