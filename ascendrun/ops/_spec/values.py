"""What the elements of a random input are drawn from, as `--values` spells it."""

import math
from typing import Literal, NamedTuple

import numpy as np

from ascendrun import dtypes
from ascendrun.dtypes import Array
from ascendrun.errors import BadInput
from ascendrun.ops._spec.case import Tensor
from ascendrun.ops._spec.defaults import uniform

BETWEEN: Literal[":"] = ":"  # at random, both ends included; no integer repeats until all have been drawn
RISING: Literal[".."] = ".."  # in even steps from the first to the last
EACH: Literal[","] = ","  # these in turn, over and over


class Values(NamedTuple):
    form: Literal[":", "..", ","]
    numbers: tuple[float, ...]

    @staticmethod
    def parse(text: str) -> "Values":
        form = BETWEEN if BETWEEN in text else RISING if RISING in text else EACH
        try:
            numbers = tuple(int(x) if x.strip().lstrip("+-").isdecimal() else float(x) for x in text.split(form))
        except ValueError:
            raise ValueError(f"'{text}' is not LOW:HIGH, FIRST..LAST or numbers such as 1,2,3") from None
        if form != EACH and (len(numbers) != 2 or not all(map(math.isfinite, numbers))):
            raise ValueError(f"'{text}' is not two finite numbers with {form} between them")
        if form == BETWEEN and numbers[0] > numbers[1]:
            raise ValueError(f"in '{text}' the low end is above the high one")
        return Values(form, numbers)

    def __str__(self) -> str:
        return self.form.join(map(str, self.numbers))

    def fits(self, tensor: Tensor) -> bool:
        if tensor.dtype.is_float():
            return True
        limits = None if tensor.dtype is dtypes.bool_ else np.iinfo(tensor.dtype.numpy)
        least, most = (limits.min, limits.max) if limits else (0, 1)
        return all(least <= number <= most and number == int(number) for number in self.numbers)

    def draw(self, rng: "np.random.Generator", tensor: Tensor) -> Array:
        if not self.fits(tensor):
            raise BadInput(f"{tensor.label} is {tensor.dtype.short_name}, which cannot hold the values {self}")
        if self.form == EACH:
            return np.resize(np.array(self.numbers, tensor.dtype.numpy), tensor.size)
        low, high = self.numbers
        if self.form == RISING:
            steps = np.linspace(low, high, tensor.size) if tensor.size > 1 else np.full(tensor.size, high)
            return steps if tensor.dtype.is_float() else steps.round()
        if tensor.dtype.is_float():
            return uniform(low, high)(rng, tensor)
        return _integers(rng, int(low), int(high), tensor)


def _integers(rng: "np.random.Generator", low: int, high: int, tensor: Tensor) -> Array:
    count = high - low + 1
    if count > 1 << 40:  # too many for a repeat to be likely
        return rng.integers(low, high, tensor.size, tensor.dtype.numpy, endpoint=True)
    if tensor.size <= count:
        return rng.choice(count, tensor.size, replace=False) + low
    return rng.permutation(np.resize(rng.permutation(count) + low, tensor.size))
