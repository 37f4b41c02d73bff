"""Choosing one of an operator's combinations of types, from what options and tensors say."""

from collections.abc import Sequence
from typing import NamedTuple

from ascendrun import dtypes
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput, Unsupported
from ascendrun.host.settings import Settings, choose_kernel
from ascendrun.ops import Case, Operator
from ascendrun.ops._spec.signature import Typing, ports_of, typings


class Candidates(NamedTuple):
    """The combinations that fit all that has been said so far."""

    operator: Operator
    taker: str  # what messages call the operator or its kernel
    typings: Sequence[Typing]
    reasons: Sequence[str] = ()  # what has ruled out the others

    @classmethod
    def of(cls, operator: Operator, settings: Settings) -> "Candidates":
        kernel = choose_kernel(operator, settings)
        taker = f"the {kernel.name} kernel" if kernel.dtypes else operator.name
        candidates = cls(operator, taker, typings(operator, kernel))
        if settings.dtype:
            candidates = candidates.narrow(None, settings.dtype, f"--dtype says {settings.dtype.short_name}")
        for name, dtype in settings.tensor_types.items():
            if name not in ports_of(operator):
                raise BadInput(f"{operator.name} has no tensor {name}; it has {', '.join(ports_of(operator))}")
            if not isinstance(dtype, DType):
                raise BadInput(f"the type of {name} must be like asc.float32, not {dtype!r}")
            candidates = candidates.narrow(name, dtype, f"{name} is to be {dtype.short_name}")
        return candidates

    def options(self, name: str | None) -> list[DType]:
        """The types that a tensor can still have, or with no name the operator itself."""
        return list(dict.fromkeys(_type_in(typing, name) for typing in self.typings))

    def narrow(self, name: str | None, dtype: DType, reason: str) -> "Candidates":
        """`reason` is who says so, such as "x is fp16"."""
        fitting = [typing for typing in self.typings if _type_in(typing, name) is dtype]
        if len(fitting) == len(self.typings):
            return self
        if fitting:
            return self._replace(typings=fitting, reasons=[*self.reasons, reason])
        allowed = ", ".join(each.short_name for each in self.options(name))
        for_what = f" for {name}" if name and len(ports_of(self.operator)) > 1 else ""
        condition = f" when {' and '.join(self.reasons)}" if self.reasons else ""
        raise BadInput(f"{reason}, but {self.taker} takes only {allowed}{for_what}{condition}")

    def inferred_for(self, case: Case) -> "Candidates":
        """Narrowed by the operator's type inference. It is asked only about the outputs whose types are still open."""
        names = [spec.name for spec in self.operator.outputs if len(self.options(spec.name)) > 1]
        inferred = self.operator.infer_types(case) if names and self.operator.infer_types else {}
        candidates = self
        for name, dtype in ((name, inferred[name]) for name in names if name in inferred):
            if isinstance(dtype, str):
                raise Unsupported(f"the type inference makes {name} {dtype}, which is not simulated")
            try:
                candidates = candidates.narrow(name, dtype, f"the type inference makes {name} {dtype.short_name}")
            except BadInput as error:
                raise BadInput(f"{error}; choose with --dtype {name}=TYPE") from None
        return candidates

    def choice(self) -> Typing:
        return next((typing for typing in self.typings if typing.dtype is dtypes.float32), self.typings[0])


def _type_in(typing: Typing, name: str | None) -> DType:
    return typing.dtype if name is None else typing.tensors[name]
