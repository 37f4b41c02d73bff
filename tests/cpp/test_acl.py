"""Expected values come from the CANN runtime's source and platform files, and the vendor's platform_ascendc.cpp."""

import pytest

from tests.cpp.conftest import PROGRAMS

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


def numbers(outcome):
    return [int(word) for word in outcome.printed.split()]


@pytest.mark.parametrize(
    ("soc", "cubes", "l2", "memory"), [("910B1", 24, 192, 64), ("910B2C", 24, 192, 64), ("910B4", 20, 96, 32)]
)
def test_device_queries(scene, soc, cubes, l2, memory):
    outcome = scene("acl", "device", "--soc", soc)
    assert numbers(outcome) == [cubes, cubes, 2 * cubes, 2 * cubes, l2 * MIB, 2201, memory * GIB, 1024, 1, 2, 1, 16]
    assert outcome.findings == []


def test_platform_figures(scene):
    sizes = [64 * KIB, 64 * KIB, 128 * KIB, 524032, 192 * MIB, 196352, 64 * GIB, 2048, 1024, 0]
    assert numbers(scene("acl", "platform")) == [*sizes, 196352 - 16 * KIB, 110, 32, 0, 0, MIB, 0]


def test_platform_figures_of_the_950(scene):
    sizes = [64 * KIB, 64 * KIB, 256 * KIB, 524288, 128 * MIB, 253952, 128 * GIB, 4096, 4096, 0]
    assert numbers(scene("acl", "platform", "--soc", "950")) == [*sizes, 237568, 100, 31, 0, 256, 2**32 - 1, 0]


def test_a_mixed_kernel_gets_no_blocks_if_they_outnumber_the_cube_cores(scene):
    assert numbers(scene("acl", "blocks")) == [24, 0, 100, 100]


def test_copies_of_rows(scene):
    outcome = scene("acl", "rows")
    assert (numbers(outcome), outcome.findings) == ([0, 0, 0, 1, 2, 0, 5, 6, 0, 9, 10, 0], [])


def test_a_failed_call_leaves_its_code_and_message_until_they_are_taken(scene):
    outcome = scene("acl", "errors", code=3)
    assert numbers(outcome) == [0, 1, 100000, 107000, 107000, 107000, 0, 1, 1]
    assert outcome.findings == [("error", "illegal-operand")] * 2


def test_freeing_host_memory_that_acl_does_not_hold_fails(scene):
    outcome = scene("acl", "free_host")
    assert (numbers(outcome), outcome.findings) == ([100000, 0, 100000], [("warning", "illegal-operand")])


def test_events_tell_their_status_and_the_time_between_them(scene):
    *statuses, nanoseconds = numbers(scene("acl", "events"))
    assert statuses == [0, 1, 1, 0]
    assert nanoseconds > 0
    profiled = scene("acl", "events", "--profile")
    assert numbers(profiled)[-1] == pytest.approx(profiled.reply["profile"]["duration_us"] * 1000, rel=0.01)


@pytest.mark.parametrize(
    ("name", "call", "said"),
    [
        ("second_init", "aclInit", "100002"),
        ("second_finalize", "aclFinalize", "100037"),
        ("second_reset", "aclrtResetDeviceForce", "507007"),
        ("no_device", "aclrtMalloc", "before any device is set; on a chip it returns 107002"),
        ("other_thread", "aclrtMalloc", "in this thread; on a chip it returns 107002"),
        ("after_context", "aclrtMalloc", "after aclrtDestroyContext; on a chip it returns 107002"),
        ("stream_after_reset", "aclrtDestroyStream", "after aclrtResetDevice; on a chip it returns 107002"),
        ("stream_destroyed_twice", "aclrtDestroyStream", "destroyed already"),
        ("launch_after_reset", "fill", "launched after aclrtResetDevice"),
        ("foreign_stream", "aclrtRecordEvent", "107003"),
        ("default_context_destroyed", "aclrtDestroyContext", "107002"),
        ("unrecorded_event", "aclrtEventElapsedTime", "507000"),
        ("destroyed_event", "aclrtSynchronizeEvent", "107017"),
    ],
)
def test_a_call_out_of_order_works_and_is_reported_with_the_chips_code(scene, name, call, said):
    outcome = scene("acl", name)
    [finding] = outcome.reply["findings"]
    assert (outcome.findings, set(numbers(outcome))) == ([("warning", "portability")], {0})
    assert finding["message"].startswith(f"{call} ")
    assert said in finding["message"]
    assert call in outcome.lines()[0]


@pytest.mark.parametrize(
    "name",
    [
        *("context_alone", "launch_alone", "thread_with_context", "nested_device"),
        *("wait_for_foreign_stream", "free_after_reset", "second_round", "set_if_needed"),
    ],
)
def test_orders_that_a_chip_takes(scene, name):
    assert scene("acl", name).findings == []


@pytest.mark.parametrize(("config", "count"), [('{"defaultDevice": {"default_device": "0"}}', 0), ("{}", 1)])
def test_a_default_device_needs_no_setting(run, write, config, count):
    outcome = run(PROGRAMS / "acl.asc", args=["default_device", write("acl.json", config)])
    assert outcome.findings == [("warning", "portability")] * count


def test_marks_for_profilers_are_silent(compiler, scene):
    outcome = scene("acl", "marks")
    assert (numbers(outcome), outcome.findings) == ([0, 0], [])


def test_time_stamps_print_when_they_are_switched_on(scene):
    printed = scene("acl", "marks", "-D", "ASCENDC_TIME_STAMP_ON").printed
    assert "descId is 65577, rsv is 0, timeStamp is " in printed
    assert "descId is 11, " in printed


def test_only_the_950_has_stamps(scene):
    assert scene("acl", "stamps").findings == [("warning", "portability")] * 4
    assert scene("acl", "stamps", "--soc", "950").findings == []


@pytest.mark.parametrize(("call", "code"), [("aclrtLaunchCallback", 4), ("aclopExecuteV2", 4), ("aclrtMaloc", 2)])
def test_a_call_that_is_missing_is_told_from_a_mistake(any_compiler, cli, write, call, code):
    source = write("main.asc", f'#include "acl/acl.h"\nint main() {{ {call}(); }}\n')
    assert call in cli("run", source, code=code).stderr


def test_a_host_source_gets_the_librarys_tiling_structs_without_the_kernels_header(run, write):
    source = '#include "kernel_tiling/kernel_tiling.h"\nint main() { return PadTiling().GetDataSize() != 26 * 4; }'
    assert run(write("main.cpp", source)).reply["status"] == "ok"
