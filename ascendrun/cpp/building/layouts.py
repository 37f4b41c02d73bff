"""How few builds a program can do with, and which text each is made from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ascendrun.cpp.product import Remark
from ascendrun.cpp.rewrite.core_type import may_ask_at_run_time, names_core_type
from ascendrun.cpp.rewrite.launch_syntax import opens_launch
from ascendrun.cpp.rewrite.launchers import PREFIX
from ascendrun.cpp.rewrite.tokens import Place, Token, text_at
from ascendrun.cpp.rewrite.unit import Unit
from ascendrun.cpp.sides import Side
from ascendrun.report.faults import unportable

Texts = Mapping[Side, Sequence[Unit]]
_GUARDED = unportable(
    "only device code sees this launch, since a macro such as __CCE_AICORE__ or __NPU_ARCH__ guards it; "
    "on a chip the host would launch nothing",
    "take the launch out of the #if; here the host has been given the device's macros, so that it runs",
)
_SPACES = ("__aicore__", "__host_aicore__", "__host__", "__gm__")


class Part(NamedTuple):
    """One shared object."""

    units: Sequence[Unit]
    cores: Sequence[Side]  # those that run its kernels


class Layout(NamedTuple):
    parts: Sequence[Part]  # the host's first
    remarks: Sequence[Remark] = ()
    left_out: Sequence[Token] = ()  # code for the host alone, where the host gets the device's text


def layouts(texts: Texts, cores: Sequence[Side], chips_host: Sequence[Unit]) -> Iterator[Layout]:
    """In the order to try them: the first that compiles counts. `chips_host` is what a real host would see."""
    first = texts[cores[0]]
    are_alike = len(cores) > 1 and all(_words(texts[side]) == _words(first) for side in cores)
    if are_alike and all(map(may_ask_at_run_time, first)):
        yield from _with_host(texts.get(Side.HOST), chips_host, [Part(first, cores)])
    if not are_alike or any(map(names_core_type, first)):
        yield from _with_host(texts.get(Side.HOST), chips_host, [Part(texts[side], [side]) for side in cores])


def _with_host(host: Sequence[Unit] | None, chips_host: Sequence[Unit], parts: Sequence[Part]) -> Iterator[Layout]:
    device, *others = parts
    if host is None or host == chips_host == device.units:
        yield Layout(parts)
        return
    for part in parts:
        if guarded := _guarded_launches(chips_host, part.units):
            rest = [each for each in parts if each is not part]
            yield Layout([part, *rest], [Remark(_GUARDED, *token.place) for token in guarded])
            return
    if _host_code(host) == _host_code(device.units):
        yield Layout(parts)
        return
    can_share = all(map(_only_adds_host_code, host, device.units))
    yield Layout([device._replace(units=host), *others] if can_share else [Part(host, ()), *parts])
    if any(map(defines_main, device.units)):  # the source may take the device's macros for granted everywhere
        kept = {token.place for unit in device.units for token in unit.tokens}
        yield Layout(parts, left_out=[token for unit in host for token in _on_host(unit) if token.place not in kept])


def defines_main(unit: Unit) -> bool:
    return any(function.name.text == "main" for function in unit.functions)


def _words(units: Sequence[Unit]) -> list[str]:
    return [token.text for unit in units for token in unit.tokens]


def _host_code(units: Sequence[Unit]) -> list[str]:
    """All but the functions that only the device runs, and the names of the kernels."""
    words = []
    for unit in units:
        words += [token.text for token in _on_host(unit)] + sorted({kernel.name.text for kernel in unit.kernels})
    return words


def _on_host(unit: Unit) -> list[Token]:
    on_device = {token.start for each in unit.functions if each.is_device_only for token in each.tokens}
    return [token for token in unit.tokens if token.start not in on_device]


def _only_adds_host_code(host: Unit, device: Unit) -> bool:
    """Whether the host's text is the device's and further lines, none before device code or in what it calls."""
    host_lines, device_lines = _lines(host), _lines(device)
    if any(host_lines.get(place) != words for place, words in device_lines.items()):
        return False
    named = {token.text for each in device.functions if each.runs_on_device for token in each.tokens}
    reachable = [each for each in host.functions if each.name.text in named and each.name.place in device_lines]
    end = max((each.body[-1].end for each in host.functions if each.body and each.runs_on_device), default=0)
    seen = [token for token in host.tokens if token.end <= end] + [token for each in reachable for token in each.tokens]
    return all(token.place in device_lines for token in seen if token.text not in _SPACES)


def _lines(unit: Unit) -> dict[Place, list[str]]:
    lines = defaultdict(list)
    for token in unit.tokens:
        if token.text not in _SPACES:
            lines[token.place].append(token.text)
    return dict(lines)


def _guarded_launches(host: Sequence[Unit], device: Sequence[Unit]) -> list[Token]:
    """The launches, and the calls of functions that launch, which the host's text lacks."""
    functions = [function for unit in (*host, *device) for function in unit.functions if not function.is_device_only]
    launchers: set[str] = set()
    while more := {each.name.text for each in functions if any(_launches(each.body, launchers))} - launchers:
        launchers |= more

    def launches(units: Sequence[Unit]) -> Iterator[Token]:
        bodies = [function.body for unit in units for function in unit.functions if not function.is_device_only]
        return (token for body in bodies for token in _launches(body, launchers))

    seen = {token.place for token in launches(host)}
    return list({token.place: token for token in launches(device) if token.place not in seen}.values())


def _launches(body: Sequence[Token], launchers: set[str]) -> Iterator[Token]:
    for index, token in enumerate(body):
        is_call = (token.text in launchers or token.text.startswith(PREFIX)) and text_at(body, index + 1) in ("(", "<")
        if is_call or (token.text == "<" and opens_launch(body, index)):
            yield token
