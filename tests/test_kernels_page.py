import re
from pathlib import Path


def run_examples(page):
    text, namespace = (Path(__file__).parents[1] / "docs" / page).read_text(), {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), namespace)
    return namespace


def test_the_examples_on_the_page_about_kernels_run():
    assert run_examples("kernels.md")["y"].tolist() == list(range(0, 16384, 2))


def test_the_example_on_the_page_about_matmul_runs():
    made = run_examples("matmul.md")
    assert (made["c"] == 48).all() and made["report"].findings == []
