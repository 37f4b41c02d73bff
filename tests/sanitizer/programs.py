"""Seeded random kernels, as text in the kernel language: `generate(seed).run()`.

A program is a few loops on vector cores, cube cores or both. Short loops are any calls in any order. Long ones are
sound pipelines, so that the sanitizer takes its short cuts, and most have a slip in a late lap.
"""

import random
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from ascendrun import lang
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.runtime import Options, Runtime

VECTOR, CUBE = "not cube", "cube"  # as the kernel tests for them
_ALLOCATIONS = ("x", "w", "y")
# The tensors that a kernel holds throughout, with their positions and lengths. All but `ub` come from queues.
_TENSORS = {
    VECTOR: {"ub": ("VECCALC", 128), "a": ("VECIN", 64), "b": ("VECIN", 64), "c": ("VECOUT", 64)},
    CUBE: {"l1": ("A1", 256), "l0a": ("A2", 128), "l0b": ("B2", 128), "l0c": ("CO1", 256)},
}
_PIPES = {VECTOR: ["V", "MTE2", "MTE3"], CUBE: ["MTE2", "MTE1", "M", "FIX", "MTE3"]}
_CUBE_PAIRS = ("MTE2 MTE1", "MTE1 M", "M FIX", "MTE2 M", "MTE2 FIX", "MTE1 FIX", "MTE2 MTE3", "MTE3 MTE1", "S MTE2")
_EVENTS = {
    VECTOR: ["_".join(pair) for pair in permutations(["S", *_PIPES[VECTOR]], 2)],
    CUBE: ["M_S", "FIX_S", *("_".join(pair) for pipes in _CUBE_PAIRS for pair in permutations(pipes.split()))],
}
# The cube cores and vector cores of a block.
_KERNEL_TYPES = {"AIV_ONLY": (0, 1), "AIC_ONLY": (1, 0), "MIX_AIC_1_1": (1, 1), "MIX_AIC_1_2": (1, 2)}


class Outcome(NamedTuple):
    findings: list  # of the launch
    memory: list  # the bytes of each allocation afterwards
    inspected: object  # what `inspect` returned


class Program(NamedTuple):
    seed: int
    source: str  # of `kernel(x, w, y)`, which calls the language as `asc`
    kernel_type: str
    blocks: int
    auto_sync: bool
    size: int  # float32 elements in each allocation
    written: dict  # by allocation, the ranges of elements that the host writes

    @property
    def cubes(self):
        return self.blocks * _KERNEL_TYPES[self.kernel_type][0]

    @property
    def vectors(self):
        return self.blocks * _KERNEL_TYPES[self.kernel_type][1]

    def compile(self, language=lang):
        namespace = {"asc": language}
        exec(compile(self.source, f"program {self.seed}", "exec"), namespace)
        return namespace["kernel"]

    def run(self, inspect=lambda runtime, addresses: None, **options):
        """Launch it on the device. `inspect` may then look at the runtime, before that is closed."""
        with Runtime(DEFAULT_SOC, Options(auto_sync=self.auto_sync, ignore=["cache-line"], **options)) as runtime:
            addresses = [runtime.malloc(4 * self.size, name).view(lang.float32) for name in self.written]
            for address, written in zip(addresses, self.written.values(), strict=True):
                for part in filter(None, written):
                    runtime.memcpy_to_device(address + part.start, np.array(part, np.float32) % 7)
            kernel = lang.jit(kernel_type=lang.KernelType[self.kernel_type])(self.compile())
            kernel[self.blocks, runtime.create_stream()](*addresses)
            findings = list(runtime.report.findings)
            memory = [address.allocation.data.tobytes() for address in addresses]
            return Outcome(findings, memory, inspect(runtime, addresses))


def generate(seed):
    return _Generator(seed).program()


class _Statement(NamedTuple):
    kind: str  # of the cores that run it
    text: str
    when: str = ""  # a condition on the lap `i`


class _Generator:
    def __init__(self, seed):
        self.seed, self.rng = seed, random.Random(seed)
        self.pick = self.rng.choice
        self.kernel_type = self.pick(["AIV_ONLY"] * 5 + ["AIC_ONLY"] * 2 + ["MIX_AIC_1_1", "MIX_AIC_1_2"])
        cubes, vectors = _KERNEL_TYPES[self.kernel_type]
        self.kinds = [VECTOR] * bool(vectors) + [CUBE] * cubes
        self.is_long = self.rng.random() < 0.35
        self.blocks = self.pick([1, 1, 2] if self.is_long or cubes else [1, 2, 3])
        self.vectors, self.cores = self.blocks * vectors, self.blocks * (cubes + vectors)
        self.turns = self.rng.randint(70, 110) if self.is_long else 12
        self.pitch = 128 if cubes else 32  # the most elements that a lap of a pipeline goes on by
        self.share = self.turns * self.pitch
        self.care = self.pick([0.9, 1, 1] if self.is_long else [0.1, 0.5, 0.9])
        self.stray = self.pick([0, 0, 0.15])  # how often a place lies outside its buffer
        self.uses_unit_flags = self.pick([False, False, False, True])
        self.focus = None  # a tensor that vector cores use wherever they can
        self.flag_ids = iter(range(11))  # SyncAll has the others

    def program(self):
        lines = [*self.prologue(), "full = None"]
        for _ in range(self.rng.randint(1, 2 if self.is_long else 3)):
            loops = [self.pick([self.short_loop] * 3 + [self.relay]) for _ in range(self.rng.randint(1, 2))]
            if self.is_long:
                loops = [*self.pick([[], [], [self.short_loop]]), self.pick([self.pipeline] * 5 + [self.crowd])]
            for loop in loops:
                lines += _lay_out(*loop())
                lines += ["asc.pipe_barrier(asc.PipeID.PIPE_ALL)"] * self.chance(self.care)
            lines += self.sync_all() * self.chance(0.8)
        lines.append("if full: asc.set_fix_pipe_config(full, True)")
        for kind in self.kinds:
            lines.append(f"if {kind}: " + "; ".join(f"{name}_queue.free_tensor({name})" for name in _queues(kind)))
        size = self.cores * self.share
        holes = sorted(self.rng.sample(range(0, size, 32), self.pick([0, 1, 2]) * self.cores))
        around_holes = [range(start + 32, end) for start, end in pairwise([-32, *holes, size])]
        written = [[range(size)], around_holes, []]
        source = "\n    ".join(["def kernel(*addresses):", *lines]) + "\n"
        written = dict(zip(_ALLOCATIONS, written, strict=True))
        return Program(self.seed, source, self.kernel_type, self.blocks, self.chance(0.5), size, written)

    def chance(self, probability):
        return self.rng.random() < probability

    def prologue(self):
        lines = [
            "x, w, y = tensors = [asc.GlobalTensor() for _ in addresses]",
            "for tensor, address in zip(tensors, addresses): tensor.set_global_buffer(address)",
            "pipe, cube = asc.TPipe(), asc.is_cube_core()",
            f"core = asc.get_block_idx() + {self.vectors} * cube",
        ]
        slots = self.pick([1, 2, 2, None])
        for kind in self.kinds:
            lines.append(f"if {kind}:")
            for name, (position, length) in _TENSORS[kind].items():
                # Strays land in a gap or in another slot, where the operands of one call cannot overlap.
                gap, holder = f"pipe.init_buffer(asc.TBuf(asc.TPosition.{position}), 1024)", f"{name}_queue"
                if name == "ub":
                    make = f"{holder} = asc.TBuf(asc.TPosition.{position}); pipe.init_buffer({holder}, {4 * length})"
                    make += f"; {name} = {holder}.get(asc.float32)"
                else:
                    make = f"{holder} = asc.TQue(asc.TPosition.{position}, 1)"
                    make += f"; pipe.init_buffer({holder}, {slots or self.rng.randint(1, 2)}, {4 * length})"
                    make += f"; {name} = old_{name} = {holder}.alloc_tensor(asc.float32)"
                lines.append(f"    {gap}; {make}; {gap}")
        return lines

    def sync_all(self):
        if self.kinds == [CUBE]:
            flag = "asc.cross_core_set_flag(11, 0, asc.PipeID.PIPE_FIX); asc.cross_core_wait_flag(11, 0)"
            return [f"asc.pipe_barrier(asc.PipeID.PIPE_ALL); {flag}"]
        return [f"asc.sync_all({self.kinds == [VECTOR]})"]

    # Places

    def tensor(self):
        return self.focus or self.pick(list(_TENSORS[VECTOR]))

    def place(self, kind, name, length, unit=8):
        """Somewhere in a tensor, or now and then just outside it or in the one that was freed last."""
        room = _TENSORS[kind][name][1] - length
        offset = self.pick([-unit, room // unit * unit + unit]) if self.chance(self.stray) else None
        offset = unit * self.rng.randint(0, 0 if name == self.focus else room // unit) if offset is None else offset
        return f"{'old_' * (name != 'ub' and self.chance(2 * self.stray))}{name}[{offset}:]"

    def wander(self):
        """An element of global memory that moves with the lap and the core, near an end or in the middle."""
        size, scale = self.cores * self.share, self.pitch // 32
        step, share = self.pick([0, 4, 8, 8, 16, 16, -8, -8, -16]), self.pick([0, 4, 8, self.share, self.share])
        if self.chance(2 * self.stray):
            return f"{self.pick([0, size]) - step * self.rng.randint(0, 12) - 4} + {step} * i + {share} * core"
        start = scale * (4 * self.rng.randint(0, 16) + 12 * max(-step, 0))
        return f"{start + self.is_long * self.rng.randrange(self.share // 2)} + {scale * step} * i + {share} * core"

    def walk(self, length):
        """A sound walk through a core's share, up or down, unless it is shifted off either end."""
        step = min(length * self.pick([1, 1, 1, 2]), self.pitch) * self.pick([1, -1])
        slack = self.share - self.turns * abs(step)
        start = self.pick([0, slack]) + (self.turns - 1) * max(-step, 0)
        start += self.chance(0.2) * self.pick([step, -step, 9 * step, 9 * step, 4, -4])
        owner = self.pick(["core", "core", "core", f"({self.cores - 1} - core)"])
        return f"{start} + {step} * i + {self.share} * {owner}"

    # Statements

    def any_statement(self, kind):
        makers = [self.copy, self.copy, self.recycle, self.hand_over, self.scalar]
        makers += [self.compute, self.compute, self.scalar] if kind == VECTOR else [self.cube_call] * 4
        return _Statement(kind, self.pick(makers)(kind))

    def copy(self, kind):
        rows, length, near_gap, far_gap = (self.rng.randint(*span) for span in ((1, 2), (1, 2), (0, 2), (0, 2)))
        name = self.tensor() if kind == VECTOR else "l1"
        near = self.place(kind, name, 8 * (rows * (length + near_gap) - near_gap))
        far, shape = f"{self.pick('xwyy')}[{self.wander()}:]", f"asc.DataCopyParams({rows}, {length}"
        if self.chance(0.5):
            return f"asc.data_copy({near}, {far}, {shape}, {far_gap}, {near_gap}))"
        store = f"asc.data_copy({far}, {near}, {shape}, {near_gap}, {far_gap}))"
        is_atomic = kind == VECTOR and self.chance(0.25)
        return f"asc.set_atomic_add(asc.float32); {store}; asc.disable_dma_atomic()" if is_atomic else store

    def compute(self, kind):
        bits, stride = self.pick([0xFF, 0xFFFF, 0x7, self.rng.getrandbits(16) | 1]), self.rng.randint(1, 2)
        first = self.tensor()
        names = [first, self.pick([name for name in _TENSORS[kind] if name != first])][:: self.pick([1, -1])]
        dst, src = (self.place(kind, name, 24) for name in names)
        if self.chance(0.4):
            return f"asc.duplicate({dst}, 1.0, [{bits}, 0], 1, {stride}, 8)"
        params = f"asc.UnaryRepeatParams({stride}, {stride}, 8, 8)"
        return f"asc.adds({dst}, {self.pick([src, dst])}, 1.0, [{bits}, 0], 1, {params})"

    def scalar(self, kind):
        if kind == CUBE or self.chance(0.3):
            tensor, index = self.pick("xwyy"), self.wander()
        else:
            tensor, index = self.place(kind, self.tensor(), 24), self.pick(["i % 12", "11 - i % 12"])
        repeat = self.pick(["", "", "for j in range(6): ", "for j in range(12, 0, -3): "])
        index += " + j" * bool(repeat)
        return repeat + (f"{tensor}.set_value({index}, 1.0)" if self.chance(0.5) else f"{tensor}.get_value({index})")

    def cube_call(self, kind):
        side, choice = self.pick(["l0a", "l0b"]), self.rng.random()
        if choice < 0.3:
            return _load_fractal(self.place(kind, side, 128, 128), self.place(kind, "l1", 128, 128))
        if choice < 0.4:
            return _load_fractal(self.place(kind, side, 128, 128), f"{self.pick('xwy')}[{self.wander()}:]")
        if choice < 0.7:
            places = [self.place(kind, name, length, length) for name, length in (("l0c", 256), ("l0a", 128))]
            return self.mmad(", ".join(places), self.chance(0.6))
        return self.fixpipe(f"y[{self.wander()}:]", self.rng.randint(1, 3), self.pick([16, 16, 24]))

    def mmad(self, operands, starts):
        """`full` is the result whose unit flags are set. No call waits for what cannot come, so none can hang."""
        flag = self.pick([2, 3, 3, 3]) if self.uses_unit_flags and operands.startswith("l0c, ") else 0
        params = f"m=16, n=16, k=8, cmatrix_init_val={starts}, unit_flag=0 if full else {flag}"
        return f"asc.mmad({operands}, l0b, asc.MmadParams({params}))" + "; full = full or l0c" * (flag == 3)

    def fixpipe(self, dst, rows, pitch):
        params = f"n_size=16, m_size={rows}, src_stride=16, dst_stride={pitch}, unit_flag=3 if full else 0"
        return f"asc.fixpipe({dst}, full or l0c, asc.FixpipeParamsV220({params})); full = None"

    def recycle(self, kind):
        name = self.pick(_queues(kind))
        late_uses = [f"; asc.adds(ub, old_{name}, 1.0, 8)", f"; old_{name}.get_value(0)"] if kind == VECTOR else []
        return _recycle(name) + self.pick(["", "", "", *late_uses])

    def hand_over(self, kind):
        return _hand_over(self.pick(_queues(kind)))

    def barrier(self, kind):
        return _Statement(kind, f"asc.pipe_barrier(asc.PipeID.PIPE_{self.pick([*_PIPES[kind], *['ALL'] * 3])})")

    def event(self, event_id):
        kind = self.pick(self.kinds)
        arguments = f"(asc.HardEvent.{self.pick(_EVENTS[kind])}, {event_id})"
        return _Statement(kind, f"asc.set_flag{arguments}"), _Statement(kind, f"asc.wait_flag{arguments}")

    def flag(self, flag_id):
        setter = self.pick(self.kinds)
        mode = self.pick([0, 2, 2, int(setter == VECTOR)]) if len(self.kinds) > 1 else 0
        waiter = setter if mode != 2 else CUBE if setter == VECTOR else VECTOR
        set_it = f"asc.cross_core_set_flag({flag_id}, {mode}, asc.PipeID.PIPE_{self.pick(_PIPES[setter])})"
        return _Statement(setter, set_it), _Statement(waiter, f"asc.cross_core_wait_flag({flag_id}, {mode})")

    def add_pairs(self, body, events, flags, when=""):
        """Each set comes before its wait in the one text that all cores run, so none can hang."""
        pairs = [self.event(event_id) for event_id in range(4, 4 + events)]
        pairs += [self.flag(flag_id) for _, flag_id in zip(range(flags), self.flag_ids, strict=False)]
        for set_it, wait_for_it in pairs:
            first, second = sorted(self.rng.randint(0, len(body)) for _ in range(2))
            body.insert(second, wait_for_it._replace(when=when))
            body.insert(first, set_it._replace(when=when))

    # Loops

    def short_loop(self):
        body = []
        for _ in range(self.rng.randint(1, 4 * len(self.kinds))):
            body.append(self.any_statement(self.pick(self.kinds)))
            body += [self.barrier(body[-1].kind)] * self.chance(self.care)
        self.add_pairs(body, self.rng.randint(0, 4), self.pick([0, 1, 2, 3]) * (self.cores > 1))
        return self.pick([1, 1, 2, 12]), body

    def relay(self):
        """Pipes take turns on one place, with only scalar accesses between them, which auto-sync makes wait."""
        if VECTOR not in self.kinds:
            return self.short_loop()
        self.focus = self.tensor()
        makers = [self.pick([self.copy, self.compute]) for _ in range(3)]
        body = [_Statement(VECTOR, make(VECTOR)) for maker in makers for make in (maker, self.scalar)]
        self.focus = None
        return self.pick([1, 1, 3]), body

    def pipeline(self):
        stages = {VECTOR: self.vector_stages, CUBE: self.cube_stages}
        body = [_Statement(kind, text) for kind in self.kinds for text in stages[kind]()]
        for _ in range(self.pick([0, 1, 1, 1, 2])):
            lap, at, choice = self.rng.randrange(40, self.turns), self.rng.randrange(len(body)), self.rng.random()
            if choice < 0.35 and "_flag(" not in body[at].text:
                body[at] = body[at]._replace(when=self.pick([f"i != {lap}", f"i != {lap}", f"i < {lap}"]))
            elif choice < 0.5 and "_flag(" not in body[at].text:
                again = body[at].text.replace("* i", f"* (i - {self.rng.randint(0, 4)})")
                body.insert(self.rng.randint(0, len(body)), _Statement(body[at].kind, again, f"i == {lap}"))
            elif choice < 0.7 and body[at].kind == VECTOR:  # it meets the lap before, which was skipped
                reuse = ["asc.duplicate(old_c, 1.0, 8)", "old_c.set_value(0, 1.0)", "old_a.set_value(0, 1.0)"]
                body.insert(self.pick([0, 0, at]), _Statement(VECTOR, self.pick(reuse), f"i == {lap}"))
            elif choice < 0.9:
                body.insert(at, self.any_statement(body[at].kind)._replace(when=f"i == {lap}"))
            else:
                self.add_pairs(body, int(not any("Event" in each.text for each in body)), 1, f"i == {lap}")
        return self.turns, body

    def vector_stages(self):
        rows, length, gap = self.pick([(1, 1, 0), (1, 2, 0), (1, 2, 0), (2, 1, 0), (2, 1, 1)])
        count, extent, names = 8 * rows * length, 8 * rows * (length + gap), self.pick(["a", "a", "ab"])
        load, store = (f"asc.DataCopyParams({rows}, {length}, {gaps})" for gaps in (f"{gap}, 0", f"0, {gap}"))
        origins = self.pick(["xw", "xw", "wx", "wx", "yx"])
        target = self.pick("yyyw") if origins[0] == "x" and names == "a" else "w" if origins[0] == "y" else "y"
        stages = []
        for name, origin in zip(names, origins, strict=False):
            stages += [f"asc.data_copy({name}, {origin}[{self.walk(extent)}:], {load})", _hand_over(name)]
        stages.append(f"asc.adds(c, a, 1.0, {count})" if names == "a" else f"asc.add(c, a, b, {count})")
        stages += [*map(_recycle, names), _hand_over("c")]
        return [*stages, f"asc.data_copy({target}[{self.walk(extent)}:], c, {store})", _recycle("c")]

    def cube_stages(self):
        rows = self.pick([1, 4, 8])
        stages = [f"asc.data_copy(l1, {self.pick('xxw')}[{self.walk(128)}:], asc.DataCopyParams(1, 16, 0, 0))"]
        stages += [_hand_over("l1"), _load_fractal("l0a", "l1"), _load_fractal("l0b", "l1"), _recycle("l1")]
        stages += [_hand_over("l0a"), _hand_over("l0b"), self.mmad("l0c, l0a", True), _recycle("l0a"), _recycle("l0b")]
        stages += [_hand_over("l0c")] * (not self.uses_unit_flags)
        return [*stages, self.fixpipe(f"y[{self.walk(16 * rows)}:]", rows, 16), _recycle("l0c")]

    def crowd(self):
        """Many different accesses to one place, of which the sanitizer forgets those that others cover."""
        if VECTOR not in self.kinds:
            return self.pipeline()
        count, lap = self.pick(["1 + i", "128 - i"]), self.rng.randrange(66, self.turns)
        text = self.pick([f"asc.duplicate(ub, 1.0, {count})", f"asc.adds(ub, ub, 1.0, {count})"])
        body = [_Statement(VECTOR, "asc.duplicate(ub, 1.0, 24)", "i == 0"), _Statement(VECTOR, text)]
        body.append(_Statement(VECTOR, "asc.pipe_barrier(asc.PipeID.PIPE_V)"))
        for _ in range(2):
            store = f"asc.data_copy(y[{self.wander()}:], ub[{self.pick([0, 8, 120])}:], asc.DataCopyParams(1, 1, 0, 0))"
            body.append(_Statement(VECTOR, store, f"i == {lap}"))
        return self.turns, body


def _queues(kind):
    return [name for name in _TENSORS[kind] if name != "ub"]


def _recycle(name):
    return f"{name}_queue.free_tensor({name}); old_{name}, {name} = {name}, {name}_queue.alloc_tensor(asc.float32)"


def _hand_over(name):
    return f"{name}_queue.enque({name}); {name} = {name}_queue.deque(asc.float32)"


def _load_fractal(dst, src):
    return f"asc.load_data({dst}, {src}, asc.LoadData2DParams(repeat_times=1, src_stride=1))"


def _lay_out(turns, body):
    lines = [f"for i in range({turns}):"]
    for kind, text, when in body:
        lines += [f"    if {kind}{f' and {when}' if when else ''}:", f"        {text}"]
    return lines
