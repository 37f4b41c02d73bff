"""What is measured. A case is one row here and a plain script in `baselines/`."""

from typing import NamedTuple

K = 1 << 10
M = 1 << 20


class Case(NamedTuple):
    """Every command runs in a folder that `ascendrun gen` has filled."""

    name: str
    operator: str
    shape: str  # for `gen`; empty if the operator takes none
    options: str  # for both `gen` and the timed run
    baseline: str  # a script in baselines/ and its arguments; it writes output/baseline.bin
    target: float | None  # the highest ratio allowed with checks on
    run_options: str = ""  # for the timed run alone


CASES = (
    Case("add-16m-fp32", "add", f"{16 * M}", "--dtype fp32", "add.py float32", 4),
    Case("add-16m-bf16", "add", f"{16 * M}", "--dtype bf16", "add.py bfloat16", 3),
    Case("add-16m-fp16", "add", f"{16 * M}", "--dtype fp16", "add.py float16", 2.5),
    Case("add-16m-padded", "add", f"{16 * M}", "--kernel padded", "add.py float32", None),
    Case("add-256k-fp32", "add", f"{256 * K}", "--dtype fp32", "add.py float32", 2),
    Case("celu-16m", "celu", f"{16 * M}", "--dtype fp32", "celu.py 1 1 1", 2.5),
    Case("range-16m-vector", "range", "", f"--end {8 * M} --step 0.5 --kernel vector", f"arange.py 0 {8 * M} 0.5", 3),
    Case("range-1m-scalar", "range", "", f"--end {M // 2} --step 0.5", f"arange.py 0 {M // 2} 0.5", 20),
    Case("stft-16x30s", "stft", f"16,{30 * 16000}", "", "stft.py 16 400 160", 8, "--batch 16"),
)
