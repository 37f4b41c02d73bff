import re
from pathlib import Path


def test_the_examples_on_the_page_about_kernels_run():
    page = (Path(__file__).parents[1] / "docs/kernels.md").read_text()
    namespace = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), namespace)
    assert namespace["y"].tolist() == list(range(0, 16384, 2))
