import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(("tool", "file"), [("calls_page", "docs/calls.md"), ("stub", "ascendrun/lang/__init__.pyi")])
def test_it_is_current(tool, file):
    generated = subprocess.run([sys.executable, "-m", f"tools.{tool}"], cwd=ROOT, capture_output=True, check=True)
    assert generated.stdout == (ROOT / file).read_bytes(), "run `make generated`"


def test_a_type_checker_knows_the_calls_of_the_language(tmp_path):
    api = pytest.importorskip("mypy.api")
    kernel = tmp_path / "kernel.py"
    kernel.write_text(
        "from ascendrun import lang as asc\n"
        "def kernel(tile: asc.LocalTensor, source: asc.GlobalTensor) -> None:\n"
        "    asc.data_copy(tile, source, asc.DataCopyParams(1, 8))\n"
        "    asc.exp(tile, tile, count=64 + asc.get_block_idx())\n"
        "    asc.exp(tile, tile, 128 / 2)\n"
        "    asc.expp(tile, tile, 64)\n"
        "    asc.LocalTensor(asc.half, asc.TPosition.VECIN, 0, 64).get_size()\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        printed, _, _ = api.run([str(kernel), "--follow-imports=silent", "--no-error-summary"])
    assert [line.split(":")[1] for line in printed.splitlines() if ": error:" in line] == ["5", "6"]
