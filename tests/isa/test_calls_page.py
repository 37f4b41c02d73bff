import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_of_calls_is_current():
    generated = subprocess.run([sys.executable, DOCS / "generate_calls.py"], capture_output=True, check=True)
    assert generated.stdout == (DOCS / "calls.md").read_bytes(), "run `make docs`"
