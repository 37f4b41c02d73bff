"""What is measured. A case is one row here and a plain script in `baselines/`."""

from pathlib import Path
from typing import NamedTuple

K = 1 << 10
M = 1 << 20


class Case(NamedTuple):
    """Every command runs in a folder that `ascendrun gen` has filled."""

    name: str
    operator: str  # a built-in one, or a file
    shape: str  # for `gen`; empty if the operator takes none
    options: str  # for both `gen` and the timed run
    baseline: str  # a script in baselines/ and its arguments; it writes output/baseline.bin
    target: float | None  # the highest ratio allowed with checks on
    run_options: str = ""  # for the timed run alone


def cases(scale: int = 1) -> tuple[Case, ...]:
    """At `scale` times the sizes in their names."""
    large, small, ends, clips = 16 * M * scale, 256 * K * scale, (8 * M * scale, M // 2 * scale), 16 * scale
    vector, scalar = (f"--end {end} --step 0.5" for end in ends)
    side, matmul = round(2048 * scale ** (1 / 3)), str(Path(__file__).with_name("matmul.py"))
    return (
        Case("add-16m-fp32", "add", f"{large}", "--dtype fp32", "add.py float32", 4),
        Case("add-16m-bf16", "add", f"{large}", "--dtype bf16", "add.py bfloat16", 3),
        Case("add-16m-fp16", "add", f"{large}", "--dtype fp16", "add.py float16", 2.5),
        Case("add-16m-padded", "add", f"{large}", "--kernel padded", "add.py float32", None),
        Case("add-256k-fp32", "add", f"{small}", "--dtype fp32", "add.py float32", 2),
        Case("celu-16m", "celu", f"{large}", "--dtype fp32", "celu.py 1 1 1", 2.5),
        Case("celu-256k-48-blocks", "celu", f"{small}", "--dtype fp32", "celu.py 1 1 1", None, "--blocks 48"),
        Case("range-16m-vector", "range", "", f"{vector} --kernel vector", f"arange.py 0 {ends[0]} 0.5", 3),
        Case("range-1m-scalar", "range", "", scalar, f"arange.py 0 {ends[1]} 0.5", 20),
        Case("stft-16x30s", "stft", f"{clips},{30 * 16000}", "", f"stft.py {clips} 400 160", 8, f"--batch {clips}"),
        Case("matmul-2048-fp16", matmul, f"{side},{side}", "", f"matmul.py {side}", 4, f"--shape {side},{side}"),
    )


CASES = cases()
