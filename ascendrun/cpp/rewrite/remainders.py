"""A remainder by zero stops a CPU and not a chip, so in device code each divisor passes through divisor.h."""

from collections.abc import Collection, Iterable

from ascendrun.cpp.rewrite.functions import Function
from ascendrun.cpp.rewrite.tokens import Edits, Token

_OPENS_AN_OPERAND = ("(", "::", "*", "+", "-")  # or a name; a number needs no guard


def guard_remainders(functions: Iterable[Function], dropped: Collection[Token], edits: Edits) -> None:
    """Each guard is an operator that takes exactly the right operand, so nothing has to find where that ends."""
    for body in (function.body for function in functions if function.runs_on_device):
        for index, token in enumerate(body):
            if token.text != "%" or token in dropped or body[index - 1].text in ("operator", "."):  # as in `... %`
                continue
            assigns = body[index + 1].text == "="
            sign, operand = body[index + assigns], body[index + assigns + 1]
            if operand.is_name or operand.text in _OPENS_AN_OPERAND:
                edits.insert(sign.end, f" ::ascendrun::Divisor{{}} {'=' if assigns else '->*'} ")
