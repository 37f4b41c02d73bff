"""Kernel unit tests, under `ascendrun test` and `ascendrun run`."""

import json
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from ascendrun.cpp.toolchain.compiler import Compiler

REPOSITORY = Path(__file__).parent / "repository"
TESTS = "math/scale/tests/ut/op_kernel"
GEN, COMPARE, TEST = (
    f"{TESTS}/{name}" for name in ("scale_data/gen_data.py", "scale_data/compare_data.py", "test_scale.cpp")
)


@pytest.fixture(scope="module")
def google_test():
    compiler = shutil.which("clang++") or shutil.which("g++")
    probe = [compiler, "-std=c++17", "-E", "-x", "c++", "-"]
    if not compiler or subprocess.run(probe, input=b"#include <gtest/gtest.h>", capture_output=True).returncode:
        pytest.skip("GoogleTest is not installed")


@pytest.fixture
def repository(google_test, tmp_path_factory):
    """A fresh copy, always at one path, so that its builds are shared."""
    root = tmp_path_factory.getbasetemp() / "unit tests"
    shutil.rmtree(root, ignore_errors=True)
    return shutil.copytree(REPOSITORY, root)


@pytest.fixture
def item(repository, cli_json):
    def item(code=0):
        (found,) = cli_json("test --only unit-test", repository / "math", code=code)["items"]
        return found

    return item


@pytest.fixture
def run(repository, cli):
    def run(*arguments, file=TEST, code=0):
        return json.loads(cli("run --json", repository / file, "--", *arguments, code=code).stdout)

    return run


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_test_passes_and_leaves_its_project_alone(repository, item, run, workdir):
    before = sorted(repository.rglob("*"))
    found = item()
    assert (found["name"], found["status"], found["matched"], found["findings"]) == ("test_scale", "ok", True, [])
    assert run()["cases"] == 2
    assert (sorted(repository.rglob("*")), [*workdir.iterdir()]) == (before, [])


@pytest.mark.parametrize(
    ("file", "old", "new", "matched", "reason"),
    [
        (GEN, "3 * np", "4 * np", False, "Scale.by_scripts: compare_data.py printed: FAILED!"),
        (GEN, "x.tofile", "x.to_file", None, "gen_data.py ended with status 1: AttributeError"),
        (COMPARE, "output*", "result*", None, "compare_data.py printed no verdict"),
    ],
)
def test_what_the_test_itself_ignores_fails_it(repository, item, file, old, new, matched, reason):
    edit(repository / file, old, new)
    found = item(code=1)
    assert (found["status"], found["matched"]) == ("mismatch", matched)
    assert reason in found["reason"]


def test_a_verdict_that_does_not_depend_on_the_kernel_is_no_pass(repository, item):
    edit(repository / COMPARE, "output*", "golden*")
    found = item()
    assert (found["status"], found["matched"]) == ("ok", None)


def test_a_silent_script_may_judge_by_its_status(repository, item):
    (repository / COMPARE).write_text("assert open('output.bin', 'rb').read() == open('golden.bin', 'rb').read()")
    assert item()["matched"] is True


def test_expectations_count_only_if_they_look_at_results(run, monkeypatch):
    monkeypatch.setenv("SCALE_EXPECTS", "6")
    assert run("--gtest_filter=*in_place")["matched"] is True
    monkeypatch.setenv("SCALE_EXPECTS", "7")
    assert run("--gtest_filter=*in_place", code=1)["matched"] is False


def test_a_comparison_that_never_ran_is_a_failure(repository, run):
    shutil.rmtree(repository / TESTS / "scale_data")
    (failure,) = run(code=1)["failures"]
    assert failure == {"case": "Scale.by_scripts", "reason": "this command failed: cd copied && python3 gen_data.py"}
    assert run("--gtest_filter=*only_runs")["matched"] is None


def test_a_crash_does_not_hide_the_later_cases(repository, run, monkeypatch):
    monkeypatch.setenv("SCALE_CRASHES", "1")
    edit(repository / GEN, "3 * np", "4 * np")
    reply = run("--gtest_filter=-*only_runs", code=3)
    assert [each["case"] for each in reply["failures"]] == ["Scale.crashes_if_asked", "Scale.by_scripts"]
    assert ([each["kind"] for each in reply["findings"]], reply["cases"]) == (["crash"], 2)


def test_auto_sync_is_the_projects(repository, item):
    (repository / "math/scale/CMakeLists.txt").write_text("add_kernel_sources(AUTO_SYNC false)")
    found = item(code=3)
    assert (found["findings"][0]["kind"], found["matched"]) == ("race", True)
    assert found["findings"][0]["locations"][0]["file"] == str(repository / "math/scale/op_kernel/scale.cpp")


@pytest.mark.skipif(find_spec("tensorflow") is not None, reason="TensorFlow is installed")
def test_tensorflow_is_needed_for_more_than_bfloat16(repository, item):
    edit(
        repository / GEN, "x.tofile", "import tensorflow as tf\nassert tf.bfloat16.as_numpy_dtype(257) == 256\nx.tofile"
    )
    assert item()["matched"] is True
    edit(repository / GEN, "np.abs", "tf.abs")
    assert "tensorflow.abs needs TensorFlow" in item(code=2)["reason"]


def test_a_test_can_run_the_projects_tiling_for_a_chip_of_its_own(repository, item):
    told = """#include "tiling/platform/platform_ascendc.h"
    static void Tell(gert::TilingContext* context) {
        const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
        size_t* sizes = context->GetWorkspaceSizes(3);
        chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, sizes[0]);
        sizes[1] = chip.GetCoreNumAiv(), sizes[2] = *context->GetCompileInfo<int32_t>();
    }
    namespace optiling {"""
    edit(repository / "math/scale/op_host/scale.cpp", "namespace optiling {", told)
    edit(
        repository / "math/scale/op_host/scale.cpp",
        "context->SetTilingKey(1);",
        "context->SetTilingKey(1), Tell(context);",
    )
    edit(repository / TEST, '#include "data_utils.h"', '#include "data_utils.h"\n#include "tiling_case_executor.h"')
    edit(
        repository / TEST,
        "if (tiling) reinterpret_cast<ScaleTilingData*>(tiling)->factor = 3;",
        """int32_t info = 77;
        const gert::TilingContextPara::TensorDescription tensor({{5, 64}, {5, 64}}, ge::DT_FLOAT, ge::FORMAT_ND);
        const gert::TilingContextPara call(
            "Scale", {tensor}, {tensor}, {{"factor", Ops::Math::AnyValue::CreateFrom<float>(3)}}, &info, 10, 4096);
        TilingInfo result;
        ASSERT_TRUE(ExecuteTiling(call, result));
        ASSERT_EQ(result.workspaceSizes, (std::vector<int64_t>{4096, 10, 77}));
        ASSERT_TRUE(result.blockNum == 5 && result.tilingKey == 1);
        memcpy(tiling, result.tilingData.get(), sizeof(float));""",
    )
    assert item()["matched"] is True


def test_tests_that_are_not_simulated_say_why(repository, run):
    assert "unit test of the host side" in run(file=f"{TESTS}/../op_host/test_scale_tiling.cpp", code=4)["error"]
    edit(repository / TEST, "ASSERT_NE(y, nullptr);", "gert::TilingContextFaker faker;")
    assert "with TilingContextFaker, which is not simulated" in run(code=4)["error"]
    edit(repository / TESTS / "CMakeLists.txt", "ascend910B1", "ascend310p")
    assert "only Atlas A2 is simulated" in run(code=4)["error"]


def test_a_plain_gtest_program_gets_its_main_and_its_library(google_test, tree, cli_json):
    tree({"plain.cpp": "#include <gtest/gtest.h>\nTEST(Plain, fails) { EXPECT_EQ(1, 2); }"})
    assert cli_json("run plain.cpp", code=1)["program_status"] == 1


def test_a_user_without_google_test_is_told_how_to_get_it(any_compiler, tree, cli_json, monkeypatch):
    real_run = Compiler.run

    def run_without_the_package(self, arguments):
        missing = "plain.cpp:1:10: fatal error: 'gtest/gtest.h' file not found"
        return real_run(self, ["--no-such-option"])._replace(messages=missing)

    monkeypatch.setattr(Compiler, "run", run_without_the_package)
    tree({"plain.cpp": "#include <gtest/gtest.h>"})
    assert "apt install libgtest-dev" in cli_json("run plain.cpp", code=2)["error"]


def test_the_tiling_struct_comes_from_the_host_side_if_the_test_has_none(repository, item):
    (repository / TESTS / "scale_tiling_def.h").unlink()
    assert item()["matched"] is True


def test_files_that_cmake_copies_lie_in_the_working_folder(repository, item):
    (repository / TESTS / "scale_data").rename(repository / "math/scale/tests/copied")
    edit(repository / TESTS / "CMakeLists.txt", "endif()", "file(COPY ../../copied DESTINATION .)\nendif()")
    assert item()["matched"] is True


def test_a_type_that_the_build_lacks_is_named(repository, item):
    edit(repository / TESTS / "CMakeLists.txt", "-DDTYPE_X=float", "-DDTYPE_SELF=float")
    assert "add -DDTYPE_X=TYPE" in item(code=2)["reason"]
