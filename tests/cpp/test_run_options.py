"""`run --include`, `-l` and `--project`."""

import shutil
import subprocess

import pytest

SHOW = '#include <cstdio>\n{}\nint main() {{ std::printf("value %d\\n", {}); }}\n'


def test_a_forced_header_comes_before_the_source(run, write):
    main = write("main.cpp", SHOW.format("", "VALUE"))
    assert "value 7" in run(main, "--include", write("seven.h", "#define VALUE 7\n")).printed


def test_a_changed_library_is_linked_again(run, write, workdir, monkeypatch):
    main = write("main.cpp", SHOW.format("int answer();", "answer()"))
    monkeypatch.setenv("LIBRARY_PATH", str(workdir))
    for value, name in ((41, "answer"), (42, "answer"), (43, "./libanswer.a")):
        write("answer.cpp", f"int answer() {{ return {value}; }}")
        subprocess.run([shutil.which("g++") or "clang++", "-fPIC", "-c", "answer.cpp"], check=True)
        subprocess.run(["ar", "rcs", "libanswer.a", "answer.o"], check=True)
        assert f"value {value}" in run(main, "-l", name, "-l", "ascendcl").printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--include", "none.h"], "--include none.h: there is no such file"),
        (["-l", "libnone.a"], "-l libnone.a: there is no such file"),
        (["-l", "no_such_library"], "no_such_library"),
        (["--project", "."], "is not an operator project"),
    ],
)
def test_what_is_not_there_is_named(run, write, options, cause):
    assert cause in str(run(write("main.cpp", "int main() {}"), *options, code=2).reply["error"])


def test_a_program_gets_its_projects_headers_only_where_it_lacks_one(run, write):
    write("op/op_host/op.cpp", "")
    write("op/op_kernel/value.h", "#define VALUE 1\n")
    own = write("own/value.h", "#define VALUE 2\n").parent
    source = SHOW.format('#include "value.h"', "VALUE")
    assert "value 1" in run(write("op/examples/main.cpp", source)).printed
    assert "value 1" in run(write("elsewhere/main.cpp", source), "--project", "op").printed
    write("op/op_kernel/cstdio", "#error this would hide the standard one\n")
    assert "value 2" in run("op/examples/main.cpp", "-I", own).printed
