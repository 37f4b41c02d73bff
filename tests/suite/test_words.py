import pytest

from ascendrun.suite.words import can_print_a_pass, read_verdict

TRACEBACK = 'Traceback (most recent call last):\n  File "v.py", line 3, in <module>\n    check()\n'


@pytest.mark.parametrize(
    "output",
    [
        "PASSED!",
        "error ratio: 0.0000, tolerance: 0.0001\ntest pass!",
        "[Success] Case accuracy is verification passed.",
        "CompareResult golden.bin success!",
        "compare result: True",
        "Result: 3 PASSED, 0 FAILED",
        "Total: 3, Passed: 3, Failed: 0",
        "[SUMMARY] total=4 pass=4 fail=0",
        "Summary: 8/8 passed",
        "Overall: PASS (0 test(s) failed)",
        "mismatch at 7: got 1.01\nPASS",
        "fail_ratio < 0.01%: PASS",
        "PASSED! out/failed_case.bin",
        "=== 精度验证通过 ===",
        "结果PASS",
        "240 of 240 elements passed",
        "Fail ratio: 0.00%\nPASSED",
        "Failed cases: none\nPASSED",
        "失败数: 0\n通过",
        "\x1b[32mPASSED\x1b[0m\r\n",
    ],
)
def test_a_pass(output):
    assert read_verdict(output).passed is True


@pytest.mark.parametrize(
    "output",
    [
        "FAILED!",
        "PASSED!\nFAILED!\nPASSED!",
        "[ERROR] result error",
        "test failed!",
        "compare result: False",
        "Result: 3 PASSED, 1 FAILED",
        "Result: 3 PASSED, 10 FAILED",
        "Total: 3, Passed: 0, Failed: 3",
        "case 0 FAILED\ncase 1 PASSED",
        "case 0: FAILED",
        "block 0 failed",
        "Summary: 7/8 passed",
        "test did not pass",
        "48 of 240 elements passed",
        "passed 3 out of 8",
        "120 passed, 120 wrong",
        "mismatch at 7: got 1.01",
        "ERROR: No golden or output files found",
        "精度验证失败",
        "验证未通过",
        "\x1b[31mFAILED\x1b[0m\nPASSED",
        f"PASSED!\n{TRACEBACK}KeyError: 'x'",
    ],
)
def test_a_failure(output):
    assert read_verdict(output).passed is False


@pytest.mark.parametrize(
    "output",
    [
        "",
        "result[0] is: 2.000000",
        "ReadFile golden.bin success!",
        "[INFO] Run op success",
        "Result: 0 PASSED, 0 FAILED",
        "Summary: 0/0 passed",
        "pass rate: 12.5%",
        "Pass ratio 0.00%",
        "通过率: 50%",
        "--- FLOAT passthrough ---",
        "[ RUN      ] add.fails_on_nan\n[       OK ] add.fails_on_nan (2 ms)\n[  PASSED  ] 1 test.",
    ],
)
def test_no_verdict(output):
    assert read_verdict(output).passed is None


def test_a_script_that_died_is_told_from_one_that_asserted():
    assert read_verdict(f"{TRACEBACK}KeyError: 'x'\n") == (False, "KeyError: 'x'", True)
    assert read_verdict(f"{TRACEBACK}AssertionError: \n").died is False


def test_a_source_that_can_print_a_pass():
    assert can_print_a_pass(r'printf(ok ? "\ntest pass!\n" : "test failed!\n");')
    assert not can_print_a_pass('#include "pass.h"\nint pass = 0; puts("aclInit failed");')
