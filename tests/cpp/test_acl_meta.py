"""Expected values come from the vendor's acl_op_api.cpp."""

import pytest

from tests.cpp.conftest import PROGRAMS

PROGRAM = PROGRAMS / "acl_meta.cpp"


@pytest.mark.parametrize(
    ("scene", "expected", "findings"),
    [
        ("tensor", [2, 3, 1, 2, 8, 1, 1, 27, 64, 2, 3, 3, 1, 8, 0, 2, 2, 128], []),
        ("sizes", [2, 0, 1, 0, 1], []),
        ("null", [161001, 561103], [("warning", "refused")] * 2),
        ("descriptions", [12, 6, 2, 0, 3, 100000, 32, 12, 0], []),
    ],
)
def test_queries(run, scene, expected, findings):
    outcome = run(PROGRAM, args=[scene])
    assert ([int(word) for word in outcome.printed.split()], outcome.findings) == (expected, findings)


def test_a_list_destroys_its_tensors(run):
    outcome = run(PROGRAM, args=["destroyed-twice"])
    assert outcome.findings == [("warning", "illegal-operand")]
    assert [line.split("(")[0] for line in outcome.lines()] == ["aclDestroyTensorList", "aclDestroyTensor"]
