"""An object's memory on the cube core: taking it from the TPipe, whether a product fits it, and whose turn it is."""

from collections.abc import Callable

from ascendrun.device.engine.core import Core
from ascendrun.device.engine.stack_buffer import no_tpipe
from ascendrun.device.enums import TPosition
from ascendrun.device.isa.cube.fractals import ROWS, per_block, require_a2
from ascendrun.device.matmul.config import BatchMode, BuiltInPolicy, CubeFormat
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.fit import misfits
from ascendrun.device.matmul.layout import layout_of
from ascendrun.device.matmul.matrices import Product
from ascendrun.device.matmul.pipeline import Pipeline
from ascendrun.device.matmul.spec import Spec
from ascendrun.device.matmul.steps import Cause
from ascendrun.device.memory.spaces import round_up
from ascendrun.device.objects.tpipe import TPipe
from ascendrun.report.faults import DeviceFault, Violation, dubious, illegal
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site

_WHOLE_BATCH_NOT_IN_L1 = (BatchMode.BATCH_LARGE_THAN_L1, BatchMode.SINGLE_LARGE_THAN_L1)


class Premises:
    """All objects of a core lie over the same bytes, so one must End before the next starts."""

    def __init__(self, core: Core, spec: Spec, tiling: TCubeTiling, sub_block: int, end: Callable[[], None]) -> None:
        require_a2(core, "the Matmul object")
        spec.check()
        if not isinstance(core.tpipe, TPipe):
            raise no_tpipe()
        self._core, self._spec, self._tiling, self._end = core, spec, tiling, end
        self._site = core.where()
        self._entered_at: Site | None = None
        self._pipeline: Pipeline | None = None
        self._layout = layout = layout_of(spec, tiling, core.soc)
        # In share mode 1, the objects of the block's two vector cores have half of the shared bytes each.
        is_second = tiling.share_mode == 1 and sub_block == 1
        needs = (
            (TPosition.A1, layout.l1_bytes, tiling.share_l1_size),
            (TPosition.CO1, layout.sums.total, tiling.share_l0c_size if layout.sums.slots else 0),
        )
        self._starts = [
            core.tpipe.overlay(position, max(is_second * (shared // 2) + own, shared)) + is_second * (shared // 2)
            for position, own, shared in needs
        ]

    @property
    def pipeline(self) -> Pipeline:
        """It is judged only now, since kernels also set up objects that they leave unused, with empty tilings."""
        if self._pipeline is None:
            self._check_tiling()
            halves = 2 if self._tiling.db_l0a == self._tiling.db_l0b == 2 else 1
            l1_start, l0c_start = self._starts
            self._pipeline = Pipeline(self._core, self._spec, self._layout, l1_start, l0c_start, halves, self._site)
        return self._pipeline

    def enter(self, cause: Cause) -> Pipeline:
        if self._entered_at is None:
            other: Premises | None = self._core.library_state.get(self._turn)
            if other is not None and other._entered_at is not None:
                message = f"{cause.name} starts while another Matmul object still holds L1 and L0C"
                help = "call End on that object first: all of them share the same buffers"
                self._core.violate(
                    Violation(Kind.QUEUE, message, help, places=[(other._entered_at, "started, no End")])
                )
                other._end()
            self._core.library_state[self._turn], self._entered_at = self, self._core.where()
        return self.pipeline

    def leave(self) -> None:
        if self._entered_at is not None:
            self.pipeline.end()
            self._entered_at = None

    @property
    def _turn(self) -> tuple[type, int]:
        return Premises, self._starts[0]

    def _check_tiling(self) -> None:
        spec, t = self._spec, self._tiling
        given = [(self._site, "the tiling is given here")]
        sizes = {"baseM": t.base_m, "baseN": t.base_n, "baseK": t.base_k}
        for name, operand, depth in (("depthA1", spec.a, t.depth_a1), ("depthB1", spec.b, t.depth_b1)):
            sizes |= {} if operand.memory == "L1" or spec.is_batched else {name: depth}
        if empty := [f"{name} {value}" for name, value in sizes.items() if value < 1]:
            help = "fill it in with GetTiling, and check that this did not return -1"
            raise DeviceFault(Kind.ILLEGAL_OPERAND, f"the Matmul object's tiling has {', '.join(empty)}", help, given)
        bias = spec.bias.dtype if spec.config.enable_set_bias else None
        in_l1 = "".join(name[-2] for name in sizes if name.startswith("depth"))
        soc = self._core.soc
        reasons = misfits(t, soc, spec.a.dtype, spec.b.dtype, bias, in_l1=in_l1, is_sparse=spec.b.is_sparse)
        needs = (self._layout.a.total + self._layout.b.total, self._layout.sums.total)
        for name, start, size in zip(("L1", "L0C"), self._starts, needs, strict=True):
            if not reasons and start + size > (room := self._core.soc.arch.memory_bytes[name]):
                taken = f" after the kernel's own {start:,}" if start else ""
                reasons.append(f"the object's buffers take {size:,} bytes of {name}{taken}, and there are {room:,}")
        if reasons:
            message = "; ".join(reasons)
            raise DeviceFault(Kind.CAPACITY, message, "use smaller bases or depths, or let GetTiling choose", given)
        self._check_steps(in_l1)

    def _check_steps(self, operands: str) -> None:
        """The vendor's code asserts these, but only in a build for debugging."""
        t = self._tiling
        if self._spec.config.do_multi_data_load and self._spec.policy is not BuiltInPolicy.N_BUFFER_33:
            rules = {"A": (t.depth_a1, t.step_m, t.step_k_a), "B": (t.depth_b1, t.step_n, t.step_k_b)}
            for name, (depth, across, along) in rules.items():
                if name in operands and depth not in (across * along, 2 * across * along):
                    message = f"the tiling's depth{name}1 is {depth}, and its steps are {across} x {along}"
                    self._core.violate(dubious(message, "under MDL a depth is once or twice the product of its steps"))

    def check_product(self, product: Product, width_of_c: int) -> None:
        spec, t, (m, n, k) = self._spec, self._tiling, product[:3]
        assert self.pipeline
        if min(m, n, k) < 1:
            self._core.violate(dubious(f"the product has the shape {m} x {n} x {k}, and nothing is computed"))
        if spec.a.format is CubeFormat.VECTOR and m > 1:
            raise illegal(f"A has the format VECTOR, and the product has {m} rows", "use ND, or a singleCoreM of 1")
        if product.indices and product.b.has_k_down:
            raise illegal("a sparse B must be transposed")
        self._check_bases(m, n, k)
        if 0 < width_of_c < n and m > 1 and spec.c.memory == "GM" and spec.c.format is CubeFormat.ND:
            message = f"the product has {n} columns, and the rows of C have {width_of_c}"
            self._core.violate(dubious(message, "give the whole matrix's shape in the tiling, or with SetOrgShape"))
        for matrix, lines in ((product.a, m), (product.b, n)):
            row = lines if matrix.has_k_down else k
            if not (matrix.group or spec.is_batched) and matrix.pitch < row and min(lines, k) > 1:
                message = f"the product takes {row} values of each row of {matrix.name}, whose rows have {matrix.pitch}"
                self._core.violate(dubious(message, "give the whole matrix's shape in the tiling, or with SetOrgShape"))
        if product.bias:
            spec.check_bias(product.bias.tensor.dtype)
            if not t.is_bias:
                raise illegal("SetBias is called, and the tiling's isBias is 0", "call EnableBias(true) on the host")

    def _check_bases(self, m: int, n: int, k: int) -> None:
        t, config = self._tiling, self._spec.config
        sides = (("M", m, t.base_m, ROWS), ("N", n, t.base_n, ROWS), ("K", k, t.base_k, per_block(self._spec.a.dtype)))
        for name, side, base, multiple in sides:
            if base % multiple and side > base:
                raise illegal(f"the tiling's base{name} is {base}, which is not a multiple of {multiple}")
            if config.do_basic_block and name != "K" and side % base and side > 1:
                self._core.violate(dubious(f"{name} is {side}, and basic blocks of {base} take no tail"))
        is_single = 0 < config.single_core_m <= config.basic_m and config.single_core_n <= config.basic_n
        if config.do_norm and is_single and (m > t.base_m or n > t.base_n):
            message = f"the product is {m} x {n}, and the configuration's shape fixes it to one tile"
            raise illegal(message, "give the largest shape as singleCoreM and singleCoreN")

    def check_batch(self, product: Product, count_a: int, count_b: int) -> None:
        if self._spec.config.batch_mode not in _WHOLE_BATCH_NOT_IN_L1:
            lines = count_a * round_up(product.m, ROWS) + count_b * round_up(product.n, ROWS)
            size, room = lines * product.k * self._spec.a.dtype.bits // 8, self._core.soc.arch.memory_bytes["L1"]
            if size > room:
                message = f"a batch of {count_a} A and {count_b} B takes {size:,} bytes of L1, and there are {room:,}"
                help = "pass fewer at a time, or use the layout NORMAL with BatchMode::BATCH_LARGE_THAN_L1"
                self._core.violate(Violation(Kind.CAPACITY, message, help))
