"""How an operator is declared. Its command, `gen`, `tiling`, `sweep` and `--verify` are all derived from this.

Any function named here refuses a case by raising `BadInput`.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, get_args, get_origin

from ascendrun import dtypes
from ascendrun.device.soc import Soc
from ascendrun.dtypes import Array, DType
from ascendrun.ops._spec.case import Case, Launch, Layout, Shape, Tensor
from ascendrun.ops._spec.defaults import Generate, Tolerance, like_inputs, uniform
from ascendrun.runtime.entry import Entry

if TYPE_CHECKING:
    from ascendrun.ops._spec.hints import Hints
    from ascendrun.ops._spec.values import Values


class Deferred(NamedTuple):
    """A tensor known from its file's header. It is decoded only once the case has passed every limit."""

    dtype: DType
    shape: Shape
    load: Callable[[], Array]


Reader = Callable[[Path], tuple[Array | Deferred, Mapping[str, Any]]]


class Input(NamedTuple):
    """An input tensor, or a list of them."""

    name: str
    # File names without extension, best first; by default `input_NAME`, then `NAME`.
    # The names at one position, across all inputs, go together.
    files: Sequence[str] = ()
    # If it does not follow the operator's type: one of its own, or one for each of `Operator.dtypes`.
    dtype: DType | Sequence[DType] | None = None
    # From `--shape` and the attributes. A tensor list may give a list of shapes.
    shape: Callable[[Shape, SimpleNamespace], Shape | list[Shape]] | None = None
    generate: Generate = uniform(-8, 8)
    # Formats besides .bin and .npy, by extension. Each gives the array and entries for `Case.metadata`.
    readers: Mapping[str, Reader] = {}
    optional: bool = False  # where it is absent, the kernel and every function get None
    is_list: bool = False  # the kernel gets what `ListTensorDesc` reads, and every function a list
    value_dependent: bool = False  # shapes and tiling may read its array, from `Case.values`
    # Internal: random data that must fit the other inputs, given them by name and the attributes; else `generate`.
    usual_values: "Callable[[Mapping[str, Any], SimpleNamespace], Values | None] | None" = None

    @property
    def stems(self) -> Sequence[str]:
        return self.files or (f"input_{self.name}", self.name)


class Output(NamedTuple):
    """An output tensor, or a list of them. With the name of an input it is that input, changed in place."""

    name: str
    dtype: DType | Sequence[DType] | None = None  # as for an input
    # A list gives a list of shapes, and an optional output None to be absent. By default it is the shape that the
    # inputs with no `shape` of their own share; for a list, those of the first input that is a list.
    shape: Callable[[Case], Shape | list[Shape] | None] | None = None
    tolerance: Callable[[Case, Array], Tolerance] | None = None  # in place of the operator's
    optional: bool = False
    is_list: bool = False
    shape_yields: bool = False  # `--shape NAME=` takes the place of `shape`, and is not checked against it
    # `shape` is only its room. The kernel stores the real one, in a further argument that follows the outputs.
    is_shaped_by_kernel: bool = False
    is_inferred: Callable[[Case], bool] | None = None  # internal: whether `shape` is more than a guess


class Attribute(NamedTuple):
    """A parameter besides the tensors. `tile_blocks` becomes `--tile-blocks` and `case.attrs.tile_blocks`."""

    name: str
    default: Any = None
    help: str = ""
    # int, float, str, bool for a flag, or a list such as `list[int]`; by default that of `default`.
    # A list's value is a tuple, and the limits and choices hold for each item.
    kind: type | None = None
    required: bool = False
    minimum: float | None = None
    maximum: float | None = None
    choices: Sequence[str] = ()
    or_tensor: bool = False  # any other value names a float32 tensor file; the operator gets the array
    file: str = ""  # holds the value as one float32; read when no attribute that has a file is given
    samples: Sequence[Any] = ()  # for `sweep` to try, besides the default, the minimum and every choice

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def is_list(self) -> bool:
        return get_origin(self.kind) is list if self.kind else isinstance(self.default, list | tuple)

    @property
    def item_kind(self) -> Any:
        """The type of its value, or of each item of a list. None if an empty default leaves that open."""
        if self.kind:
            return get_args(self.kind)[0] if self.is_list else self.kind
        if self.is_list:
            kinds = {type(item) for item in self.default}
            return float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else None
        return str if self.default is None else type(self.default)


class Kernel(NamedTuple):
    """One way to compute the operator on the device."""

    entry: Entry  # an `@asc.jit` function or a `CppKernel`
    tiling: Callable[[Case], Launch | list[Launch]]
    name: str = "default"
    dtypes: Sequence[DType] = ()  # if fewer than the operator's
    attributes: Sequence[Attribute] = ()  # those that only this kernel takes
    cores: Callable[[Soc], int] = lambda soc: soc.vector_cores  # the default of `--blocks`
    tiling_in_gm: bool = False  # the kernel gets the tiling's address, not its value
    describe: Callable[[Case, Launch], Layout] = lambda case, launch: Layout()
    # Checks a struct from `--tiling` against the case. By default it replaces the generated one unchecked.
    replay: Callable[[Case, Any], Launch] | None = None


class Declaration(NamedTuple):
    """An optional small file in the input folder that gives the inputs' type and size."""

    file: str
    # The type, and the elements of each input if known; None if this file declares nothing.
    parse: Callable[[bytes], tuple[DType, int | None] | None]
    make: Callable[[Case], bytes] | None = None  # for `gen`
    raw_only: bool = False  # it says nothing about files that carry their own type


class Export(NamedTuple):
    """An option that names a further file to make from the first output, such as a picture."""

    name: str
    render: Callable[[Case, Array, Path], bytes]  # the path only tells the format; the host writes the file
    help: str = ""
    metavar: str = "FILE"
    check: Callable[[Path], None] = lambda path: None  # may refuse before the run starts


class Sweep(NamedTuple):
    """What `sweep` cannot work out for itself. It varies a tuple of extents, which by default is `--shape`."""

    rank: int | None = None  # how many; by default 1 if only the size matters, or else the fewest from 2 that work
    # From the extents and the attributes: the shape, and the attributes that set a size.
    problem: Callable[[Shape, SimpleNamespace], tuple[Shape, Mapping[str, Any]]] | None = None
    tile: int | None = None  # along the last extent; by default from `describe`, or the kernel's first queue
    max_size: int = 1 << 22  # of the extents' product
    socs: Sequence[str] = ()  # by default three chips that differ in generation or cores
    hints: "Callable[[], Hints] | None" = None  # internal: for a project, whose valid cases have to be worked out


class Operator(NamedTuple):
    """An operator. Only the first four fields are required."""

    name: str
    inputs: Sequence[Input]
    kernels: Sequence[Kernel]  # the first is the default
    # `golden(case, *inputs)`, in numpy: an array, or a tuple with one for each output. They may have wider types.
    golden: Callable[..., Any] | None  # only a project may have none
    help: str = ""
    example: str = ""  # arguments for the example in `--help`
    dtypes: Sequence[DType] = (dtypes.float32,)  # a type may recur, with other types for some tensors
    attributes: Sequence[Attribute] = ()
    # The one output, if `outputs` is empty. It runs first, so it is the place to refuse a case.
    output: Callable[[Case], Tensor] = like_inputs
    # `prepare(case, *inputs)`: the arrays to copy to the device, by name and in the kernel's order.
    # By default these are the inputs.
    prepare: Callable[..., Mapping[str, Any]] | None = None
    tolerance: Callable[[Case, Array], Tolerance] | None = None  # given the golden; by default the type's
    declaration: Declaration | None = None
    summary: Callable[[Case], str] | None = None  # one more line for a run's summary
    exports: Sequence[Export] = ()
    sweep: Sweep = Sweep()
    path: str = ""  # where it was loaded from; the loader sets it
    outputs: Sequence[Output] = ()
    load_options: Sequence[str] = ()  # the options that it was loaded with, such as `--op NAME`; the loader sets them
    # Internal: the outputs' types, where the inputs leave them open. One that is not simulated comes as its name.
    infer_types: Callable[[Case], Mapping[str, DType | str]] | None = None

    @property
    def argument(self) -> str:
        """What stands for it after `gen`, `tiling` and `sweep`."""
        return self.path or self.name

    @property
    def command(self) -> list[str]:
        """The words after `ascendrun` that run it."""
        return ["op", self.path, *self.load_options] if self.path else [self.name]

    @property
    def all_attributes(self) -> dict[str, Attribute]:
        """Its own and those of every kernel, by name."""
        groups = (self.attributes, *(kernel.attributes for kernel in self.kernels))
        return {attribute.name: attribute for group in groups for attribute in group}
