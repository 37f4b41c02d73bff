"""Seeded random programs get the same verdicts from the sanitizer and from the per-byte oracle."""

import random
from collections import deque

import numpy as np
import pytest

from ascendrun import lang as asc
from ascendrun.device.soc import DEFAULT_SOC
from ascendrun.runtime import Options, Runtime
from tests.sanitizer.oracle import PIPES, Oracle

GM_BLOCKS, UB_BLOCKS, SLOT_BLOCKS = 96, 16, 8  # of 32 bytes
PROLOGUE = f"""def kernel(address):
    gm, block = asc.GlobalTensor(), asc.get_block_idx()
    gm.set_global_buffer(address)
    pipe, buffer, queue = asc.TPipe(), asc.TBuf(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(buffer, {32 * UB_BLOCKS})
    pipe.init_buffer(queue, 2, {32 * SLOT_BLOCKS})
    ub, slot = buffer.get(asc.int32), queue.alloc_tensor(asc.int32)"""


class Core:
    """What the oracle needs to know of one core's events and queue."""

    def __init__(self, number):
        self.number = number
        self.tokens = {}
        self.slots = deque([(UB_BLOCKS, None), (UB_BLOCKS + SLOT_BLOCKS, None)])

    def local(self, tensor, element):
        start = 32 * self.slots[0][0] if tensor == "slot" else 0
        return [(f"UB{self.number}", start + 4 * element + byte) for byte in range(4)]


def remote(element):
    return [("GM", 4 * element + byte) for byte in range(4)]


class Generator:
    """Each statement comes as its source text and as a function that tells the oracle what it does."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.auto_sync = seed % 3 == 0
        self.cores = self.rng.randint(1, 3)
        self.care = self.rng.choice([0.1, 0.5, 0.9])

    def place(self, blocks):
        tensor = self.rng.choice(["ub", "slot"])
        return tensor, 8 * self.rng.randint(0, (UB_BLOCKS if tensor == "ub" else SLOT_BLOCKS) - blocks)

    def address(self):
        step, share = self.rng.choice([0, 4, 8, 8, 16, 16, -8]), self.rng.choice([0, 4, 8, 160, 160])
        start = 96 + 4 * self.rng.randint(0, 24)
        return f"{start} + {step} * i + {share} * block", lambda core, i: start + step * i + share * core.number

    def copy(self):
        rows, length, local_gap, remote_gap = (self.rng.randint(*span) for span in ((1, 2), (1, 2), (0, 2), (0, 2)))
        (tensor, offset), (text, address) = self.place(rows * (length + local_gap)), self.address()
        direction = self.rng.choice(["load", "load", "store", "store", "atomic"])

        def tell(oracle, line, core, i):
            pairs = [
                (
                    core.local(tensor, offset + 8 * row * (length + local_gap) + element),
                    remote(address(core, i) + 8 * row * (length + remote_gap) + element),
                )
                for row in range(rows)
                for element in range(8 * length)
            ]
            if direction == "load":
                return oracle.run(line, core.number, "MTE2", pairs)
            return oracle.run(line, core.number, "MTE3", [pair[::-1] for pair in pairs], direction == "atomic")

        near, far, shape = f"{tensor}[{offset}:]", f"gm[{text}:]", f"asc.DataCopyParams({rows}, {length}"
        if direction == "load":
            return f"asc.data_copy({near}, {far}, {shape}, {remote_gap}, {local_gap}))", tell
        store = f"asc.data_copy({far}, {near}, {shape}, {local_gap}, {remote_gap}))"
        return (
            store if direction == "store" else f"asc.set_atomic_add(asc.int32); {store}; asc.disable_dma_atomic()",
            tell,
        )

    def compute(self):
        bits = self.rng.choice([0xFF, 0xFFFF, 0x7, self.rng.getrandbits(16) | 1])
        stride = self.rng.randint(1, 2)
        (tensor, offset), is_fill = self.place(3), self.rng.random() < 0.4
        source = ("slot" if tensor == "ub" else "ub", 8 * self.rng.randint(0, 5))
        source = self.rng.choice([source, (tensor, offset)])
        elements = [lane // 8 * 8 * stride + lane % 8 for lane in range(16) if bits >> lane & 1]

        def tell(oracle, line, core, i):
            moves = [
                (core.local(tensor, offset + at), [] if is_fill else core.local(source[0], source[1] + at))
                for at in elements
            ]
            oracle.run(line, core.number, "V", moves)

        if is_fill:
            return f"asc.duplicate({tensor}[{offset}:], 1, [{bits}, 0], 1, {stride}, 8)", tell
        params = f"asc.UnaryRepeatParams({stride}, {stride}, 8, 8)"
        return f"asc.adds({tensor}[{offset}:], {source[0]}[{source[1]}:], 1, [{bits}, 0], 1, {params})", tell

    def scalar(self):
        (tensor, offset), (text, address) = self.place(2), self.address()
        is_global, writes = self.rng.random() < 0.3, self.rng.random() < 0.5

        def tell(oracle, line, core, i):
            touched = remote(address(core, i)) if is_global else core.local(tensor, offset + i)
            oracle.run(line, core.number, "S", [(touched, []) if writes else ([], touched)])

        holder, index = ("gm", text) if is_global else (tensor, f"{offset} + i")
        return f"{holder}.set_value({index}, 1)" if writes else f"{holder}.get_value({index})", tell

    def recycle(self):
        def tell(oracle, line, core, i):
            oracle.defined.difference_update(b for at in range(8 * SLOT_BLOCKS) for b in core.local("slot", at))
            core.slots.append((core.slots.popleft()[0], oracle.signal(core.number, "V")))
            oracle.wait(core.number, "MTE2", core.slots[0][1] or set())

        return "queue.free_tensor(slot); slot = queue.alloc_tensor(asc.int32)", tell

    def barrier(self):
        pipe = self.rng.choice(["V", "MTE2", "MTE3", "ALL", "ALL"])
        return f"asc.pipe_barrier(asc.PipeID.PIPE_{pipe})", lambda oracle, _, core, i: oracle.barrier(core.number, pipe)

    def event(self, event_id):
        source, target = self.rng.sample(PIPES, 2)
        arguments = f"(asc.HardEvent.{source}_{target}, {event_id})"

        def tell_set(oracle, line, core, i):
            core.tokens[arguments] = oracle.signal(core.number, source)

        def tell_wait(oracle, line, core, i):
            oracle.wait(core.number, target, core.tokens[arguments])

        return (f"asc.set_flag{arguments}", tell_set), (f"asc.wait_flag{arguments}", tell_wait)

    def loop_body(self):
        # The oracle does not place the events that auto-sync adds for scalars; other tests cover those.
        makers = [self.copy, self.copy, self.compute, self.recycle, *([] if self.auto_sync else [self.scalar])]
        body = []
        for _ in range(self.rng.randint(1, 4)):
            body.append(self.rng.choice(makers)())
            if self.rng.random() < self.care:
                body.append(self.barrier())
        for event_id in range(2, 2 + self.rng.randint(0, 4)):
            first, second = sorted(self.rng.randint(0, len(body)) for _ in range(2))
            set_it, wait_for_it = self.event(event_id)
            body.insert(second, wait_for_it)
            body.insert(first, set_it)
        return body


def verdicts(seed):
    generator, lines = Generator(seed), PROLOGUE.split("\n")
    oracle = Oracle(generator.cores, generator.auto_sync, [("GM", at) for at in range(16 * GM_BLOCKS)])
    cores = [Core(number) for number in range(generator.cores)]
    for _ in range(generator.rng.randint(1, 3)):
        phase = []
        for _ in range(generator.rng.randint(1, 2)):
            turns, body = generator.rng.choice([1, 1, 2, 12]), generator.loop_body()
            lines.append(f"    for i in range({turns}):")
            phase += [(tell, len(lines) + 1 + at, i) for i in range(turns) for at, (_, tell) in enumerate(body)]
            lines += [f"        {text}" for text, _ in body]
        lines.append("    asc.sync_all()")
        for core in cores:
            for tell, line, i in phase:
                tell(oracle, line, core, i)
        oracle.sync_all()
    namespace = {"asc": asc}
    exec(compile("\n".join([*lines, "    queue.free_tensor(slot)"]), f"program {seed}", "exec"), namespace)
    return oracle, *run(namespace["kernel"], generator)


def run(kernel, generator):
    with Runtime(DEFAULT_SOC, Options(auto_sync=generator.auto_sync, ignore=["cache-line"])) as runtime:
        address = runtime.malloc(32 * GM_BLOCKS, "gm").view(asc.int32)
        runtime.memcpy_to_device(address, np.zeros(4 * GM_BLOCKS, np.int32))
        asc.jit(kernel)[generator.cores, runtime.create_stream()](address)
        findings, defined = list(runtime.report.findings), set()
        for block in range(GM_BLOCKS):
            before = sum(finding.count for finding in runtime.report.findings)
            runtime.memcpy_to_host(address + 8 * block, 32)
            if before == sum(finding.count for finding in runtime.report.findings):
                defined.add(block)
    return findings, defined


def compare(seed):
    """Whether the program races; it must be the same to both."""
    oracle, findings, defined_blocks = verdicts(seed)
    assert {finding.kind for finding in findings} <= {"race", "undefined"}
    reported = {frozenset(at.line for at in f.locations) for f in findings if f.kind == "race"}
    assert reported <= {frozenset(race[:2]) for race in oracle.races}
    assert reported >= {frozenset(race[:2]) for race in oracle.races if race[2]}
    # On chip, a later identical access stands in for an earlier one, so only the second line is certain.
    assert set().union(*reported) >= {later for _, later, _ in oracle.races}
    if not any(is_global for *_, is_global in oracle.races):  # else the values depend on the order of cores
        assert {f.locations[-1].line for f in findings if f.kind == "undefined"} == oracle.undefined_reads
        whole = {b for b in range(GM_BLOCKS) if all(("GM", 32 * b + at) in oracle.defined for at in range(32))}
        assert defined_blocks == whole
    return bool(reported)


@pytest.mark.parametrize("batch", range(4))
def test_random_programs(batch):
    racy = [compare(seed) for seed in range(60 * batch, 60 * batch + 60)]
    assert 5 <= sum(racy) <= 55
