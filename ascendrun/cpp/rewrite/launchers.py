"""The host functions that the vendor's classic build generates for a kernel.

They take any pointer for a pointer, and a struct by its address.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from ascendrun import dtypes
from ascendrun.cpp.headers import LAUNCHER_GAP
from ascendrun.cpp.rewrite.functions import Function
from ascendrun.cpp.rewrite.launch_syntax import opens_launch
from ascendrun.cpp.rewrite.parameter_names import declarations
from ascendrun.cpp.rewrite.tokens import Edits, Token, spell, text_at
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.errors import Diagnostic, Unsupported

PREFIX = "aclrtlaunch_"
_NUMBER_WORDS = {"bool", "char", "short", "int", "long", "signed", "unsigned", "size_t", "intptr_t", "uintptr_t"}
_NUMBER_WORDS |= {dtype.c_name for dtype in dtypes.ALL}


def overload_launched_kernels(unit: Unit, edits: Edits) -> None:
    """Where `<<<>>>` is a kernel's only use. Elsewhere an overload could make its name ambiguous."""
    tokens = unit.tokens
    openers = [index for index, token in enumerate(tokens) if token.text == "<" and opens_launch(tokens, index)]
    launched = Counter(text_at(tokens, index - 1) for index in openers)
    uses = Counter(token.text for token in tokens) - launched - Counter(kernel.name.text for kernel in unit.kernels)
    for kernel in unit.kernels:
        name = kernel.name.text
        if launched.pop(name, 0) and not uses[name] and _is_plain(kernel):
            like = f"ascendrun_like_{name}"
            head = f"template <typename... Given, ::ascendrun::IfLoose<decltype({like}), Given...> = 0>"
            overload = f"{head} static void {name}(Given... given) {{ {_loose_call(kernel, like, ', given...')} }}"
            edits.append_to(kernel.tokens[-1], f'extern "C++" {{ {_signature(kernel, like)} {overload} }}')


def _signature(kernel: Function, like: str) -> str:
    """A function of the kernel's type. The kernel's own name may be overloaded."""
    return f"void {like}{spell(kernel.parameters)};"


def _loose_call(kernel: Function, like: str, more_arguments: str) -> str:
    return f"::ascendrun::Loose<decltype({like})>::call({kernel.name.text}{more_arguments});"


def _is_plain(kernel: Function) -> bool:
    return not kernel.is_marked("template", "friend") and text_at(kernel.head, len(kernel.head) - 2) != "::"


def wanted_launchers(tokens: Sequence[Token], kernels: Sequence[Function]) -> dict[str, Function]:
    """The kernels whose `aclrtlaunch_` function a program names, by that name."""
    named = {token.text: token for token in tokens if token.text.startswith(PREFIX)}
    wanted = {name: kernel for kernel in kernels if (name := PREFIX + kernel.name.text) in named}
    for name, kernel in wanted.items():
        if not _is_plain(kernel):
            message, use = "ACLRT_LAUNCH_KERNEL of a template is not simulated; launch it with <<<...>>>", named[name]
            raise Unsupported(f"{message}\n{use.file}:{use.line}").at([Diagnostic(use.file, use.line, message)])
    return wanted


def declare_launchers(tokens: Sequence[Token], wanted: Mapping[str, Function], edits: Edits) -> None:
    """Fill the gap in each `aclrtlaunch_KERNEL.h`."""
    for index, token in enumerate(tokens):
        if token.text == LAUNCHER_GAP:
            name = PREFIX + text_at(tokens, index + 2).strip('"')
            edits.replace(tokens[index : index + 4], _head(name, wanted[name]) if name in wanted else "")


def define_launcher(kernel: Function, after: Token, wanted: Mapping[str, Function], edits: Edits) -> None:
    """It follows the kernel, so that it sees the same names."""
    if (name := PREFIX + kernel.name.text) in wanted:
        like, given = f"ascendrun_like_{name}", "".join(f", a{number}" for number in range(len(_host_types(kernel))))
        body = f"::ascendrun::configure(blocks, 0, stream); {_loose_call(kernel, like, given)} return 0;"
        edits.append_to(after, f"{_signature(kernel, like)} {_head(name, kernel)} {{ {body} }}")


def _head(name: str, kernel: Function) -> str:
    parameters = "".join(f", {kind} a{number}" for number, kind in enumerate(_host_types(kernel)))
    return f'extern "C" uint32_t {name}(uint32_t blocks, void* stream{parameters})'


def _host_types(kernel: Function) -> list[str]:
    """The host may not know the kernel's own types. As for the vendor, any that is no number is a struct."""
    types = []
    for declaration in declarations(kernel.parameters[1:-1]):
        words = [token.text for token in declaration]
        if words not in ([], ["void"]):
            number = " ".join(word for word in words if word in _NUMBER_WORDS)
            is_const = "const" in words or "*" not in words
            types.append(number if number and "*" not in words else "const " * is_const + "void*")
    return types
