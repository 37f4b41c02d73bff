"""The Matmul object's calls, for every language. What they do is up to the object's role on the core."""

from collections.abc import Sequence
from copy import copy
from typing import Annotated, Any

from ascendrun import dtypes
from ascendrun.device.declare.c_types import (
    I32,
    U8,
    U32,
    U64,
    CType,
    GlobalT,
    LocalT,
    Passed,
    address,
    global_,
    local,
)
from ascendrun.device.declare.classes import api_class, method
from ascendrun.device.declare.keys import snapshot
from ascendrun.device.engine.core import CoreReturns, running_core
from ascendrun.device.isa.scalar.workspace import BytesOrNull
from ascendrun.device.matmul import registration
from ascendrun.device.matmul.config import BuiltInPolicy, MatmulConfig, MatmulType
from ascendrun.device.matmul.cube_tiling import TCubeTiling
from ascendrun.device.matmul.engine import BatchCall, Engine
from ascendrun.device.matmul.roles import Bystander, Direct, Role, Storing, Unregistered
from ascendrun.device.matmul.spec import OPEN, Spec
from ascendrun.device.memory.spaces import NOWHERE
from ascendrun.device.memory.tensors import BaseTensor, GlobalAddress, GlobalTensor, LocalTensor, origin_of
from ascendrun.device.objects.tpipe import TPipe
from ascendrun.dtypes import DType
from ascendrun.errors import Unsupported
from ascendrun.report.faults import dubious, ignored, illegal, whole

_Operand = Annotated[Sequence[Any], CType(Passed.LISTS, "auto", (tuple,))]
_Address = Annotated[GlobalAddress, address("uint8_t")]
_OFF, _ON, _NO_ATOMIC, _ZERO = (bool, False), (bool, True), (U8, 0), (U32, 0)
_SYNC = "bool sync = true, typename T"
_STORING: dict[str, Any] = {"en_atomic": _NO_ATOMIC, "en_sequential_write": _OFF, "sync": _ON}
_PADDING: dict[str, Any] = dict.fromkeys(("height", "width", "src_gap", "dst_gap"), _ZERO)
_STRIDES = {"matrix_stride_a": _ZERO, "matrix_stride_b": _ZERO, "matrix_stride_c": _ZERO}
_BATCH: dict[str, Any] = {"batch_a": U32, "batch_b": U32, "en_sequential_write": bool, **_STRIDES}
_BATCH |= {"en_partial_sum": _OFF, "en_atomic": _NO_ATOMIC, "sync": _ON, "wait_iterate_batch": _OFF}
_BATCH_TEMPLATE = "bool sync = true, bool waitIterateBatch = false"
_SET_BATCH: dict[str, Any] = {"en_partial_sum": bool, "en_atomic": U8, "en_sequential_write": bool, **_STRIDES}


@api_class(
    "const auto& a, const auto& b, const auto& c, const auto& bias, const auto& config, const auto& staticTiling, "
    "bool isStatic, BuiltInPolicy policy, bool isServed",
    is_on_demand=True,
)
class MatmulObject:
    """The base of `Matmul` and `MatmulImpl`, whose C++ is in matmul.h."""

    def __init__(
        self,
        a: _Operand,
        b: _Operand,
        c: _Operand,
        bias: _Operand,
        config: MatmulConfig,
        static_tiling: TCubeTiling,
        is_static: bool,
        policy: BuiltInPolicy,
        is_served: bool,
    ) -> None:
        self._core = core = running_core()
        types = [MatmulType.of(each) for each in (a, b, c, bias)]
        self.spec = Spec(types[0], types[1], types[2], types[3], config, static_tiling if is_static else None, policy)
        self.is_served = is_served
        self.role: Role = (Unregistered if is_served else Direct if core.is_cube else Bystander)(core, self.spec)

    @method("enlist", tiling=None)
    @method("enlist", tiling=TCubeTiling)
    def _enlist(self, tiling: TCubeTiling | None) -> None:
        """C++ names the objects one by one, and then registers them."""
        self._core.library_state.setdefault(MatmulObject, []).append((self, tiling))

    @method("register_enlisted")
    def _register_enlisted(self, workspace: BytesOrNull) -> bool:
        return registration.register(self._core, workspace, self._core.library_state.pop(MatmulObject))

    @method("init_with", tiling=TCubeTiling)
    def init(self, tiling: TCubeTiling | None = None) -> None:
        self.role.init(tiling)

    @method("SetOrgShape", org_m=I32, org_n=I32, org_ka=I32)
    @method("SetOrgShape", org_m=I32, org_n=I32, org_ka=I32, org_kb=I32, org_kc=(I32, 0))
    def set_org_shape(self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int = 0) -> None:
        sides = _integers(org_m, org_n, org_ka, org_ka if org_kb is None else org_kb, org_kc)
        self.role.configure("SetOrgShape", Engine.set_org_shape, *sides)

    @method("SetSingleShape")
    def set_single_shape(self, single_m: I32, single_n: I32, single_k: I32) -> None:
        self.set_tail(single_m, single_n, single_k)

    @method("SetTail")
    def set_tail(self, tail_m: I32 = OPEN, tail_n: I32 = OPEN, tail_k: I32 = OPEN) -> None:
        self.role.configure("SetTail or SetSingleShape", Engine.set_tail, *_integers(tail_m, tail_n, tail_k))

    @method("SetTensorA", "typename T", tensor=GlobalT, transpose=_OFF)
    @method("SetTensorA", "typename T", tensor=LocalT, transpose=_OFF)
    def set_tensor_a(self, tensor: BaseTensor, transpose: bool = False) -> None:
        self._set_input("SetTensorA", "A", self.spec.a, tensor, transpose)

    @method("SetTensorB", "typename T", tensor=GlobalT, transpose=_OFF)
    @method("SetTensorB", "typename T", tensor=LocalT, transpose=_OFF)
    def set_tensor_b(self, tensor: BaseTensor, transpose: bool = False) -> None:
        self._set_input("SetTensorB", "B", self.spec.b, tensor, transpose)

    @method("SetBias", "typename T", tensor=GlobalT)
    @method("SetBias", "typename T", tensor=LocalT)
    def set_bias(self, tensor: BaseTensor) -> None:
        if self.spec.config.enable_set_bias:
            self._set_input("SetBias", "the bias", self.spec.bias, tensor, False)
        else:
            self._core.violate(ignored("SetBias", "the configuration's enableSetBias is false"))

    @method("DisableBias")
    @method("ClearBias")
    def disable_bias(self) -> None:
        self.role.configure("DisableBias", Engine.disable_bias)

    @method("SetSparseIndex")
    def set_sparse_index(self, index_global: Annotated[GlobalTensor, global_("uint8_t")]) -> None:
        if self.is_served or not self.spec.b.is_sparse:
            raise illegal("SetSparseIndex is for a cube-only object whose B has a SparseMatmulType")
        tensor = _fixed("the indices", index_global, dtypes.uint8)
        self.role.configure("SetSparseIndex", Engine.set_input, "the indices", tensor, False)

    def _set_input(self, call: str, name: str, declared: MatmulType, tensor: BaseTensor, transpose: bool) -> None:
        if not isinstance(tensor, BaseTensor):
            raise Unsupported(f"{call} with a scalar is not simulated")
        tensor = _fixed(name, tensor, declared.dtype)
        if (origin_of(tensor).memory.name == "L1" and isinstance(tensor, LocalTensor)) != (declared.memory == "L1"):
            where = "L1" if declared.memory != "L1" else "global memory or UB"
            raise illegal(
                f"{name} is declared at position {declared.position.name}, and {call} gets a tensor in {where}"
            )
        if transpose and not declared.is_trans:
            self._core.violate(dubious(f"{call} transposes {name}, whose type has ISTRANS false", "set it to true"))
        self.role.configure(call, Engine.set_input, name, tensor, bool(transpose))

    @method("SetQuantScalar")
    def set_quant_scalar(self, quant_scalar: U64) -> None:
        self.role.configure("the quantisation", Engine.set_quant, dtypes.uint64.wrap(*_integers(quant_scalar)))

    @method("SetQuantVector", quant_vector=Annotated[GlobalTensor, global_("uint64_t")])
    @method("SetQuantVector", quant_vector=Annotated[LocalTensor, local("uint64_t")])
    def set_quant_vector(self, quant_vector: BaseTensor) -> None:
        if isinstance(quant_vector, LocalTensor):
            quant_vector.require_memory("the tensor of SetQuantVector", "L1")
        self.role.configure("the quantisation", Engine.set_quant, _fixed("the scales", quant_vector, dtypes.uint64))

    @method("SetHF32")
    def set_hf32(self, enable_hf32: bool = False, trans_mode: I32 = 0) -> None:
        self.role.configure("SetHF32", Engine.set_hf32, bool(enable_hf32), trans_mode)

    @method("SetUserDefInfo")
    def set_user_def_info(self, tiling_ptr: U64) -> None:
        self.role.configure("SetUserDefInfo", Engine.set_user_data)

    @method("SetBatchNum")
    def set_batch_num(self, batch_a: I32, batch_b: I32) -> None:
        self.role.configure("SetBatchNum", Engine.set_batch_num, *_integers(batch_a, batch_b))

    @method("set_workspace_at", addr=_Address)
    def set_workspace(self, addr: GlobalTensor | GlobalAddress, size: int = 0) -> None:
        workspace = GlobalTensor()
        start = addr.get_phy_addr() if isinstance(addr, GlobalTensor) else addr
        workspace.set_global_buffer(start.view(self.spec.c.dtype))
        self.role.set_workspace(workspace)

    @method("Iterate", "bool sync = true", en_partial_sum=_OFF, sync=_ON)
    @method("Iterate", _SYNC, en_partial_sum=bool, local_c_matrix=LocalT, sync=_ON)
    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: LocalTensor | None = None
    ) -> bool:
        if self.spec.pairs_tiles:
            raise Unsupported("Iterate on a schedule that computes two tiles at a time is not simulated; IterateAll is")
        into = local_c_matrix and _fixed("C", local_c_matrix, self.spec.c.dtype)
        return self.role.iterate(bool(sync), bool(en_partial_sum), into)

    @method("GetTensorC", _SYNC, tensor=GlobalT, **_STORING)
    @method("GetTensorC", _SYNC, tensor=GlobalT, optional_tensor=LocalT, **_STORING)
    @method(
        "GetTensorC",
        "bool sync = true, bool doPad = false, typename T",
        tensor=LocalT,
        **_STORING,
        do_pad=_OFF,
        **_PADDING,
    )
    def get_tensor_c(
        self,
        tensor: BaseTensor,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: LocalTensor | None = None,
        do_pad: bool = False,
        height: int = 0,
        width: int = 0,
        src_gap: int = 0,
        dst_gap: int = 0,
    ) -> None:
        padding = (height, width, src_gap, dst_gap) if do_pad else None
        how = Storing(en_atomic, bool(en_sequential_write), bool(sync), padding=padding)
        self.role.get_tensor_c(self._result(tensor), optional_tensor and self._result(optional_tensor), how)

    def next_tensor_c(self) -> GlobalTensor:
        """After an asynchronous Iterate: wait for the next tile, and give its place in the workspace."""
        return self.role.next_tile("GetTensorC")

    @method("next_tile_at")
    def _next_tile_at(self) -> _Address:
        return _address_of(self.next_tensor_c())

    @method("AsyncGetTensorC", "typename T")
    def async_get_tensor_c(self, c: LocalT) -> None:
        self.role.start_fetch(self._result(c))

    @method("WaitGetTensorC")
    def wait_get_tensor_c(self) -> None:
        self.role.await_fetch()

    @method("IterateAll", _SYNC, tensor=GlobalT, **_STORING, wait_iterate_all=_OFF, fake_msg=_OFF)
    @method("IterateAll", _SYNC, tensor=LocalT, en_atomic=_NO_ATOMIC, sync=_ON)
    def iterate_all(
        self,
        tensor: BaseTensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool = False,
        wait_iterate_all: bool = False,
        fake_msg: bool = False,
    ) -> None:
        if self.spec.config.is_partial_output:
            raise illegal(
                "IterateAll does not exist under isPartialOutput", "take each part with Iterate and GetTensorC"
            )
        how = Storing(en_atomic, *map(bool, (en_sequential_write, sync, wait_iterate_all, fake_msg)))  # type: ignore[arg-type]
        self.role.iterate_all(self._result(tensor), how)

    @method("WaitIterateAll")
    def wait_iterate_all(self) -> None:
        self.role.await_reply("WaitIterateAll")

    @method("IterateBatch", f"{_BATCH_TEMPLATE}, typename T", tensor=GlobalT, **_BATCH)
    @method("IterateBatch", f"{_BATCH_TEMPLATE}, typename T", tensor=LocalT, **_BATCH)
    @method("iterate_set_batch", "typename T", tensor=GlobalT, batch_a=None, batch_b=None, **_SET_BATCH)
    @method("iterate_set_batch", "typename T", tensor=LocalT, batch_a=None, batch_b=None, **_SET_BATCH)
    def iterate_batch(
        self,
        tensor: BaseTensor,
        batch_a: int | None,
        batch_b: int | None,
        en_sequential_write: bool = False,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        en_partial_sum: bool = False,
        en_atomic: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool = False,
    ) -> None:
        """Without the two counts, they are those of SetBatchNum or of the tiling."""
        counts = None if batch_a is None or batch_b is None else (whole("batchA", batch_a), whole("batchB", batch_b))
        call = self._batch_call(
            en_sequential_write, matrix_stride_a, matrix_stride_b, matrix_stride_c, en_partial_sum, en_atomic
        )
        how = Storing(en_atomic, is_sync=bool(sync), wants_reply=bool(wait_iterate_batch))
        self.role.iterate_batch(self._result(tensor), counts, call, how)

    @method("IterateNBatch", _BATCH_TEMPLATE, batch_loop=U32, **_BATCH)
    def iterate_n_batch(
        self,
        batch_loop: int,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool = False,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool = False,
        en_partial_sum: bool = False,
        en_atomic: int = 0,
    ) -> None:
        rounds, count_a, count_b = _integers(batch_loop, batch_a, batch_b)
        call = self._batch_call(
            en_sequential_write, matrix_stride_a, matrix_stride_b, matrix_stride_c, en_partial_sum, en_atomic
        )
        how = Storing(is_sync=bool(sync), wants_reply=bool(wait_iterate_batch))
        self.role.iterate_n_batch(rounds, (count_a, count_b), call, how)

    def _batch_call(
        self, is_sequential: bool, in_a: int, in_b: int, in_c: int, accumulates: bool, atomic: int
    ) -> BatchCall:
        if in_c:
            self._core.violate(ignored("matrixStrideC", "the results follow the layout of C"))
        return BatchCall(
            bool(is_sequential), whole("a stride", in_a), whole("a stride", in_b), bool(accumulates), atomic
        )

    @method("WaitIterateBatch")
    def wait_iterate_batch(self) -> None:
        self.role.await_reply("WaitIterateBatch")

    def get_batch_tensor_c(self, batch_a: int, batch_b: int, tensor: LocalTensor | None = None) -> GlobalTensor:
        """After an asynchronous IterateNBatch: wait for the next round, and copy it into the tensor if there is one."""
        return self.role.next_batch(
            (whole("batchA", batch_a), whole("batchB", batch_b)), tensor and self._result(tensor)
        )

    @method("next_batch_at", batch_a=U32, batch_b=U32)
    @method("next_batch_at", "typename T", batch_a=U32, batch_b=U32, tensor=LocalT)
    def _next_batch_at(self, batch_a: int, batch_b: int, tensor: LocalTensor | None = None) -> _Address:
        return _address_of(self.get_batch_tensor_c(batch_a, batch_b, tensor))

    @method("End")
    def end(self) -> None:
        self.role.end()

    def _result(self, tensor: Any) -> Any:
        if isinstance(tensor, LocalTensor) and self._core.is_cube and not self.is_served:
            tensor.require_memory("on a cube core, the tensor for C", "L1", "L0C")
        return _fixed("C", tensor, self.spec.c.dtype)


def _integers(*values: int) -> list[int]:
    return [whole("a size", value) for value in values]


def _fixed(name: str, tensor: Any, dtype: DType) -> Any:
    """The tensor as it is now: the kernel may point its handle elsewhere before the cube gets to it."""
    if origin_of(tensor).dtype is not dtype:
        raise illegal(f"{name} is declared as {dtype}, and the tensor is {tensor.dtype}")
    return copy(tensor) if isinstance(tensor, GlobalTensor) else snapshot(tensor)


def _address_of(tensor: GlobalTensor) -> GlobalAddress:
    return GlobalAddress(NOWHERE) if tensor.points_nowhere else tensor.get_phy_addr()


class Matmul(MatmulObject):
    """In a mixed kernel the cube core serves it for the vector cores, unless `is_served` is false."""

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | None = None,
        matmul_policy: BuiltInPolicy = BuiltInPolicy.DEFAULT,
        *,
        is_served: bool | None = None,
    ) -> None:
        if is_served is None:
            is_served = bool(running_core().launch.vectors_per_block)
        config = snapshot(matmul_config or MatmulConfig(do_norm=True))
        super().__init__(a, b, c, bias or c, config, TCubeTiling(), False, BuiltInPolicy(matmul_policy), is_served)


def register_matmul(pipe: TPipe, workspace: GlobalAddress | None, *objects_and_tilings: Any) -> None:
    """Each object may be followed by its tiling. A core that has no more to do ends its kernel here."""
    entries: registration.Entries = []
    for each in objects_and_tilings:
        if isinstance(each, MatmulObject):
            entries.append((each, None))
        elif entries and (each is None or isinstance(each, TCubeTiling)):
            entries[-1] = (entries[-1][0], each)
        else:
            raise illegal(f"register_matmul takes Matmul objects, each with its TCubeTiling, not {type(each).__name__}")
    if not entries:
        raise illegal("register_matmul is given no Matmul object")
    if registration.register(running_core(), workspace, entries):
        raise CoreReturns
