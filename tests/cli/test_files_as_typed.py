"""Files as users name them, and streams in their place."""

import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import ascendrun
from ascendrun.report.site import source_text

X, Y = np.arange(6, dtype=np.float32).reshape(2, 3), np.full((2, 3), 0.5, np.float32)
SUM = [[0.5, 1.5, 2.5], [3.5, 4.5, 5.5]]


@pytest.fixture
def pair(workdir):
    np.save("a.npy", X)
    np.save("b.npy", Y)


def test_a_npy_named_bin_is_read_by_its_header(pair, cli):
    Path("a.npy").rename("input_x.bin")
    Path("b.npy").rename("input_y.bin")
    np.save("golden.npy", np.float32(SUM))
    Path("golden.npy").rename("golden.bin")
    cli("add . --dtype fp32 -o z.npy --golden golden.bin")
    assert np.load("z.npy").tolist() == SUM
    cli("verify z.npy golden.bin")
    assert "input_x.bin holds fp32" in cli("add . --dtype fp16", code=2).stderr


@pytest.mark.parametrize(("member", "saver"), [("arr_0.npy", "numpy.savez"), ("x/data.pkl", "torch.save")])
def test_an_archive_named_bin_is_refused(cli, member, saver):
    with zipfile.ZipFile("x.bin", "w") as archive:
        archive.writestr(member, bytes(64))
    assert f"x.bin is an archive from {saver}" in cli("celu x.bin --dtype fp16", code=2).stderr


def test_the_inputs_may_be_named_one_by_one(pair, cli, inputs):
    Path("input_tiling.bin").write_bytes(Path("input/input_tiling.bin").read_bytes())  # of other files
    cli("add a.npy b.npy -o z.npy")
    assert np.load("z.npy").tolist() == SUM
    X.tofile("a.bin")
    cli("add a.bin a.bin --dtype fp32")
    cli("add input/input_x.bin input/input_y.bin")
    assert Path("output/output.bin").read_bytes() == inputs


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.npy", "a.npy is a file; give the folder"),
        ("a.npy b.npy a.npy", "3 files are given"),
        ("a.npy .", ". is a folder"),
        ("a.npy c.npy", "c.npy: no such file"),
        ("a.npy b.npy -o b.npy", "it is the input b.npy"),
        ("a.npy b.npy -o - --json", "would share stdout"),
        ("a.npy b.npy -o - --trace -", "two different outputs"),
    ],
)
def test_files_that_do_not_fit_are_refused(pair, cli, words, message):
    assert message in cli(f"add {words}", code=2).stderr


def test_a_dash_is_a_standard_stream(pair, process):
    result = process("add a.npy - -o - --profile", input=Path("b.npy").read_bytes())
    assert result.stdout == np.float32(SUM).tobytes() and b"no findings" in result.stderr
    assert json.loads(process("add a.npy b.npy --trace -").stdout)["traceEvents"]
    assert len(ElementTree.fromstring(process("sweep add --cases 2 --profile --junit -").stdout)[0]) == 2
    assert not Path("-").exists()
    process("add a.npy b.npy -o ./-")
    assert Path("-").read_bytes() == result.stdout


def test_stdin_is_called_what_the_user_typed(pair, process):
    piped = Path("a.npy").read_bytes()
    assert json.loads(process("celu - --json", input=piped).stdout)["inputs"][0]["path"] == "-"
    assert process("celu -", input=piped[:-4], code=2).stderr.startswith(b"error: -: its header declares")
    process("verify - b.npy", input=piped, code=1)


def test_a_folder_may_have_suffixes_in_capitals(pair, cli):
    Path("a.npy").rename("x.NPY")
    Path("b.npy").rename("y.npy")
    cli("add . -o z.npy")
    assert np.load("z.npy").tolist() == SUM


def test_python_may_be_named_in_capitals(cli, cli_json):
    Path("script.PY").write_text("raise SystemExit(7)")
    assert cli_json("run script.PY", code=1)["program_status"] == 7
    cli("new scale")
    Path("scale/OP.PY").write_text(Path("scale/__init__.py").read_text())
    Path("ref.PY").write_text("def golden(x, scale): return x * scale")
    assert cli_json("op scale/OP.PY --shape 8 --random 0 --reference ref.PY")["verify"]["passed"]


def test_a_profile_and_its_report_print_their_estimate():
    report = ascendrun.run("add", X, Y, profile=True).report
    for text in (str(report.profile), repr(report)):
        assert f"{report.profile.duration_us:.4g} us on Ascend910B1" in text and " at 0x" not in text


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [("复制到局部", "utf-8"), ("复制到局部", "utf-8-sig"), ("复制到局部", "gbk"), ("café", "latin-1")],
)
def test_a_source_line_is_shown_as_it_was_typed(workdir, comment, encoding):
    Path("k.cpp").write_bytes(f"int a;  // {comment}\r\nint b;\rint c;\n".encode(encoding))
    assert [source_text("k.cpp", line) for line in (1, 2, 3)] == [f"int a;  // {comment}", "int b;", "int c;"]
