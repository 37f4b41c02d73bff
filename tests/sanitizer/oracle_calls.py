"""The calls that random programs make, as the oracle understands them. It runs the same text as the device does."""

import sys
from collections import defaultdict, deque
from contextlib import contextmanager
from itertools import chain
from types import SimpleNamespace

from greenlet import getcurrent, greenlet

from tests.sanitizer.oracle import Buffer, Core, Memory, Operand, Oracle

BLOCK, FRACTAL = 8, 128  # elements
# For each position: its memory, and the pipes that fill and empty a queue there.
_POSITIONS = {
    "VECCALC": ("UB", None, None),
    "VECIN": ("UB", "MTE2", "V"),
    "VECOUT": ("UB", "V", "MTE3"),
    "A1": ("L1", "MTE2", "MTE1"),
    "A2": ("L0A", "MTE1", "M"),
    "B2": ("L0B", "MTE1", "M"),
    "CO1": ("L0C", "M", "FIX"),
}
_BARRIER = "barrier"  # SyncAll's flag


def judge(program):
    """The verdict on a program, and the defined elements of each allocation afterwards."""
    oracle, flags, threads = Oracle(), defaultdict(list), []
    allocations = [Buffer(Memory(True, chain(*written)), 0, program.size) for written in program.written.values()]
    cores = [(False, index) for index in range(program.vectors)] + [(True, index) for index in range(program.cubes)]
    for is_cube, index in cores:
        calls = Calls(Core(oracle, is_cube, program.auto_sync), (is_cube, index), cores, flags)
        threads.append((greenlet(program.compile(calls)), [Tensor(calls, each, 0) for each in allocations]))
    while threads := [(thread, args) for thread, args in threads if not thread.dead]:
        for thread, args in threads:
            thread.switch(*args)
    return oracle.verdict, [allocation.memory.defined for allocation in allocations]


def _line():
    """Of the kernel's call, two frames up."""
    return sys._getframe(2).f_lineno


class _Names:
    """An enum whose members are their own names."""

    def __getattr__(self, name):
        return name.removeprefix("PIPE_")


class Tensor:
    def __init__(self, calls, buffer, start):
        self._calls, self.buffer, self.start = calls, buffer, start

    def __getitem__(self, key):
        return Tensor(self._calls, self.buffer, self.start + key.start)

    def rows(self, count, length, pitch):
        return self.at(row * pitch + element for row in range(count) for element in range(length))

    def at(self, offsets):
        return Operand(self.buffer, [self.start + offset for offset in offsets])

    def get_value(self, index):
        self._calls.core.run(_line(), "S", None, [self.at([index])])

    def set_value(self, index, value):
        self._calls.core.run(_line(), "S", self.at([index]), [])


class GlobalTensor(Tensor):
    def set_global_buffer(self, address):
        self.buffer, self.start = address.buffer, address.start


class Holder:
    """A TBuf or a TQue."""

    def __init__(self, calls, position):
        self._calls, self._core = calls, calls.core
        self.memory, self._producer, self._consumer = _POSITIONS[position]
        self.slots, self._tokens, self._queued = deque(), {}, deque()

    def get(self, dtype):
        return Tensor(self._calls, self.slots[0], self.slots[0].start)

    def alloc_tensor(self, dtype):
        tensor, slot = self.get(dtype), self.slots[0]
        self.slots.rotate(-1)
        if slot in self._tokens:
            self._core.wait(self._producer, self._tokens[slot])
        else:
            slot.memory.defined.difference_update(range(slot.start, slot.end))
        slot.is_free = False
        return tensor

    def enque(self, tensor):
        self._queued.append((tensor, self._core.signal(self._producer)))

    def deque(self, dtype):
        tensor, token = self._queued.popleft()
        self._core.wait(self._consumer, token)
        return tensor

    def free_tensor(self, tensor):
        slot = tensor.buffer
        slot.is_free, self._tokens[slot] = True, self._core.signal(self._consumer)
        slot.memory.defined.difference_update(range(slot.start, slot.end))


class Calls:
    """Stands in for the kernel language on one core."""

    float32 = None
    TPosition = HardEvent = PipeID = _Names()
    MmadParams = FixpipeParamsV220 = LoadData2DParams = SimpleNamespace
    DataCopyParams = UnaryRepeatParams = staticmethod(lambda *values: values)

    def __init__(self, core, name, names, flags):
        self.core, self._name, self._names, self._flags = core, name, names, flags
        self._memories, self._used = defaultdict(lambda: Memory(False)), defaultdict(int)
        self._events, self._waits = {}, defaultdict(int)
        self._is_atomic = False
        self.TPipe = lambda: self
        self.TBuf = self.TQue = lambda position, depth=0: Holder(self, position)
        self.GlobalTensor = lambda: GlobalTensor(self, None, 0)

    def is_cube_core(self):
        return self._name[0]

    def get_block_idx(self):
        return self._name[1]

    def init_buffer(self, holder, *count_and_bytes):
        *count, size = count_and_bytes
        for _ in range(*count or [1]):
            holder.slots.append(Buffer(self._memories[holder.memory], self._used[holder.memory], size // 4))
            self._used[holder.memory] += size // 4

    def set_atomic_add(self, dtype):
        self._is_atomic = True

    def disable_dma_atomic(self):
        self._is_atomic = False

    def data_copy(self, dst, src, params):
        rows, length, src_gap, dst_gap = params
        target = dst.rows(rows, BLOCK * length, BLOCK * (length + dst_gap))
        source = src.rows(rows, BLOCK * length, BLOCK * (length + src_gap))
        pipe = "MTE3" if dst.buffer.memory.is_global else "MTE2"
        self.core.run(_line(), pipe, target, [source], atomic=self._is_atomic)

    def duplicate(self, dst, value, mask, repeats=None, stride=1, repeat_stride=None):
        self.core.run(_line(), "V", dst.at(_lanes(mask, stride)), [])

    def adds(self, dst, src, value, mask, repeats=None, strides=(1, 1)):
        self.core.run(_line(), "V", dst.at(_lanes(mask, strides[0])), [src.at(_lanes(mask, strides[1]))])

    def add(self, dst, first, second, count):
        self.core.run(_line(), "V", dst.at(range(count)), [first.at(range(count)), second.at(range(count))])

    def load_data(self, dst, src, params):
        pipe, elements = "MTE2" if src.buffer.memory.is_global else "MTE1", range(FRACTAL * params.repeat_times)
        self.core.run(_line(), pipe, dst.at(elements), [src.at(elements)])

    def mmad(self, dst, left, right, params):
        """Of one fractal each: 16 rows of A and 16 columns of B, each 8 long."""

        def flow(a, b, c=(True,) * 2 * FRACTAL):
            rows, columns = ([all(side[at : at + BLOCK]) for at in range(0, FRACTAL, BLOCK)] for side in (a, b))
            return [rows[at // 16] and columns[at % 16] and is_defined for at, is_defined in enumerate(c)]

        result = dst.at(range(2 * FRACTAL))
        sources = [left.at(range(FRACTAL)), right.at(range(FRACTAL)), *([] if params.cmatrix_init_val else [result])]
        with self._unit_flags("M", result, params.unit_flag):
            self.core.run(_line(), "M", result, sources, flow)

    def fixpipe(self, dst, src, params):
        target = dst.rows(params.m_size, params.n_size, params.dst_stride)
        source = src.rows(params.m_size, params.n_size, 16)
        self.core.barrier("FIX")
        with self._unit_flags("FIX", source, params.unit_flag):
            self.core.run(_line(), "FIX", target, [source])

    @contextmanager
    def _unit_flags(self, pipe, in_l0c, unit_flag):
        fractal = in_l0c.elements[0] // (2 * FRACTAL)
        if unit_flag:
            self.core.await_unit_flags(pipe, fractal)
        yield
        if unit_flag == 3:
            self.core.flip_unit_flags(pipe, fractal)

    def set_fix_pipe_config(self, tensor, is_unit_flag):
        """The programs clear the unit flags only as they end."""

    def pipe_barrier(self, pipe):
        self.core.barrier(pipe)

    def set_flag(self, event, event_id):
        self._events[event, event_id] = self.core.signal(event.split("_")[0])

    def wait_flag(self, event, event_id):
        self.core.wait(event.split("_")[1], self._events.pop((event, event_id)))

    def cross_core_set_flag(self, flag_id, mode, pipe):
        self._flags[self._name, flag_id].append(self.core.signal_to_others(pipe))

    def cross_core_wait_flag(self, flag_id, mode):
        """Mode 0 waits for all cores of this kind, 1 for those of its block, and 2 for its block's other kind."""
        is_cube, block = self._name[0], self._block_of(self._name)
        setters = [name for name in self._names if name[0] == (is_cube != (mode == 2))]
        self._wait_for([name for name in setters if mode == 0 or self._block_of(name) == block], flag_id)

    def sync_all(self, is_aiv_only):
        self.core.barrier("ALL")
        self.cross_core_set_flag(_BARRIER, 0, "S")
        self._wait_for(self._names, _BARRIER)

    def _block_of(self, name):
        cubes = sum(is_cube for is_cube, _ in self._names)
        return name[1] if name[0] or not cubes else name[1] * cubes // (len(self._names) - cubes)

    def _wait_for(self, setters, flag_id):
        turn = self._waits[flag_id]
        self._waits[flag_id] += 1
        for sets in (self._flags[name, flag_id] for name in setters):
            while len(sets) <= turn:
                getcurrent().parent.switch()
            self.core.wait("S", sets[turn])


def _lanes(mask, stride):
    """The elements that a count or a mask of bits picks."""
    lanes = range(mask) if isinstance(mask, int) else [lane for lane in range(64) if mask[0] >> lane & 1]
    return [lane // BLOCK * BLOCK * stride + lane % BLOCK for lane in lanes]
