"""The names that pyasc exports, by module."""

from ascendrun.device import vendor_names


def _names_of(module: str) -> list[str]:
    return [name.word for name in vendor_names.pyasc() if name.scope == f"{module}."]


LANGUAGE = _names_of("asc")
INTERNAL = _names_of("asc.language")  # reached only through its submodules
LIBRARY = _names_of("asc.adv")
CONFIG = _names_of("asc.runtime.config")
RUNTIME = _names_of("asc.lib.runtime")
HOST_TILING = _names_of("asc.lib.host")

_UNARY_MATH = """
    acos acosh asin asinh atan atanh ceil cos cosh digamma erf erfc floor frac lgamma log round sign sin sinh tan
    tanh trunc
"""
# The leading parameters of the math library's calls.
MATH_OPERANDS = {
    **dict.fromkeys(_UNARY_MATH.split(), "dst src count"),
    **dict.fromkeys(("power", "xor"), "dst src0 src1 count"),
    "exp": "dst src count taylor_expand_level",
    "axpy": "dst src scalar count",
}


def feature_of(name: str) -> str:
    """The larger part of pyasc that a name belongs to, if its spelling does not say."""
    return next((feature for listed, feature in vendor_names.pyasc().items() if listed.word == name), "")
