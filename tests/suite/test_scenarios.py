import pytest

from ascendrun.suite import samples
from ascendrun.suite.samples.conditions import generated, holds

MAIN = '#include "acl/acl.h"\n__global__ void k() {}\nint main() {}'
PROGRAM = "add_executable(demo main.asc)\ntarget_compile_definitions(demo PRIVATE N=${SCENARIO})\n"
README = """
| Option | Values | Meaning |
|---|---|---|
| `SCENARIO` | {} | for 32 and 64 bits |

```bash
SCENARIO=1   # the default
mkdir -p build && cd build;
cmake -DSCENARIO=$SCENARIO -DCMAKE_ASC_ARCHITECTURES=dav-2201 ..;make -j
python3 ../scripts/gen_data.py --case=${{SCENARIO}}
./demo
python3 ../scripts/verify_result.py a.bin b.bin $SCENARIO
```
```bash
cmake -DCMAKE_ASC_RUN_MODE=cpu -DSCENARIO=$SCENARIO ..;make -j
```
"""


@pytest.fixture
def found(tree):
    def find(files):
        scripts = {"scripts/gen_data.py": "", "scripts/verify_result.py": ""}
        return {item.name: item.details for item in samples.items(tree({"main.asc": MAIN, **scripts, **files}))}

    return find


def steps_of(sample):
    return [f"{step.cwd}: {' '.join(step.words)}" for step in sample.steps]


@pytest.mark.parametrize("values", ["1-3", "`1`~`3`", "`1` (default), `2`, `3`", "`1`\uff08默认\uff09、`2`、`3`"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_each_value_in_the_readme_reaches_the_build_and_the_scripts(found, values, encoding, newline):
    files = {"README.md": README.format(values), "CMakeLists.txt": PROGRAM}
    scenarios = found({name: text.replace("\n", newline).encode(encoding) for name, text in files.items()})
    assert list(scenarios) == ["SCENARIO=1", "SCENARIO=2", "SCENARIO=3"]
    assert scenarios["SCENARIO=3"].flags == ["-DN=3"]
    assert steps_of(scenarios["SCENARIO=3"]) == [
        "build: scripts/gen_data.py --case=3",
        "build: demo",
        "build: scripts/verify_result.py a.bin b.bin 3",
    ]


def test_the_cmake_file_adds_the_values_that_it_takes_and_drops_those_for_another_chip(found):
    guards = """
        if(NOT SCENARIO MATCHES "^[1-4]$")
            message(FATAL_ERROR "1 to 4")
        elseif((SCENARIO EQUAL 2 OR SCENARIO EQUAL 3) AND NOT CMAKE_ASC_ARCHITECTURES STREQUAL "dav-3510")
            message(FATAL_ERROR "not for this chip")
        endif()
    """
    assert list(found({"README.md": README.format("1-2"), "CMakeLists.txt": guards + PROGRAM})) == [
        "SCENARIO=1",
        "SCENARIO=4",
    ]


def test_scenarios_without_a_readme(found):
    cmake = f'set(SCENARIO 1 CACHE STRING "Scenario (1-2)")\n{PROGRAM}'
    scenarios = found({"CMakeLists.txt": cmake, "scripts/gen_data.py": 'parser.add_argument("-scenarioNum")'})
    assert list(scenarios) == ["SCENARIO=1", "SCENARIO=2"]
    assert steps_of(scenarios["SCENARIO=2"])[0] == ".: scripts/gen_data.py -scenarioNum=2"


def test_each_way_to_configure_is_a_scenario(found):
    block = "```sh\ncmake {} ..\npython ../scripts/gen_data.py {}\n./demo\n```\n"
    cmake = 'add_executable(demo main.asc)\noption(FAST "" OFF)\nif(FAST)\nadd_definitions(-DNAME="fast")\nendif()'
    readme = block.format("", "") + block.format("-DFAST=ON", "--fast")
    plain, fast = found({"README.md": readme, "CMakeLists.txt": cmake}).values()
    assert (plain.flags, fast.flags) == ([], ['-DNAME="fast"'])
    assert steps_of(fast)[0] == "build: scripts/gen_data.py --fast"


def test_a_run_script_is_followed_through_its_folders_and_substitutions(found):
    script = """
        NAME="tables"
        CASE=$2
        python3 $NAME.py $CASE > log 2>&1
        mkdir build; cd build
        cmake .. -DNAME=${NAME}
        cd -
        (export LD_LIBRARY_PATH=`pwd` && ./${NAME}_$1 $CASE)
        cd $HERE/output
        said="$(python3 ../scripts/verify_result.py z.bin)"
        python3 ../plot.py
    """
    readme = "    bash run.sh [MODE] [CASE]\n    bash run.sh cpu small\n    ./run.sh npu large  # slow\n"
    scenarios = found({"run.sh": script, "README.md": readme, "tables.py": "", "plot.py": ""})
    assert list(scenarios) == ["CASE=small", "CASE=large"]
    assert steps_of(scenarios["CASE=large"]) == [
        ".: tables.py large",
        ".: main large",
        "output: scripts/verify_result.py z.bin",
    ]


def test_a_size_is_not_tried_at_every_value(found):
    readme = README.format("1-40").replace("SCENARIO", "BLOCKS")
    [sample] = found({"README.md": readme, "CMakeLists.txt": PROGRAM.replace("SCENARIO", "BLOCKS")}).values()
    assert sample.flags == ["-DN=1"]


def test_sources_are_those_that_cmake_names_or_else_those_beside_main(found, workdir):
    files = {"main.asc": '#include "part.cpp"\n' + MAIN, "part.cpp": "", "other.cpp": ""}
    [beside] = found(files).values()
    [named] = found(files | {"CMakeLists.txt": PROGRAM}).values()
    assert beside.sources == [workdir / "main.asc", workdir / "other.cpp"]
    assert named.sources == [workdir / "main.asc"]


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        ("A", True),
        ("ZERO", False),
        ("UNSET", False),
        ("NOT DEFINED UNSET", True),
        ("NOT A EQUAL 2 AND NOT A EQUAL 3", False),
        ("NOT ( A LESS 2 OR A GREATER 2 )", True),
        ("A IN_LIST LIST", True),
        ("NAME STREQUAL UB", True),
        ("NAME EQUAL 1", False),
    ],
)
def test_conditions(condition, value):
    assert holds(condition.split(), {"A": "2", "ZERO": "0", "LIST": "1;2", "NAME": "UB"}) is value


def test_generator_expressions():
    flag = "$<$<AND:$<COMPILE_LANGUAGE:ASC>,$<STREQUAL:{},dav-3510>>:-DX=1>"
    assert [generated(flag.format(chip)) for chip in ("dav-3510", "dav-2201")] == ["-DX=1", ""]


def test_a_scenario_that_switches_to_another_chip_is_dropped(found):
    switch = 'if(SCENARIO EQUAL 2)\nset(CMAKE_ASC_ARCHITECTURES "dav-3510" CACHE STRING "" FORCE)\nendif()\n'
    assert list(found({"README.md": README.format("1-3"), "CMakeLists.txt": switch + PROGRAM})) == [
        "SCENARIO=1",
        "SCENARIO=3",
    ]


@pytest.mark.parametrize(
    "meaning", ["1=by GM, 2=direct (Ascend 950 only), 3=both (A2 or 950 only)", "场景2仅支持dav-3510"]
)
def test_a_scenario_that_the_readme_keeps_for_another_chip_is_dropped(found, meaning):
    scenarios = found({"README.md": README.format(f"1-3 | {meaning}"), "CMakeLists.txt": PROGRAM})
    assert list(scenarios) == ["SCENARIO=1", "SCENARIO=3"]


def test_a_missing_toolkit_drops_no_scenario(found):
    check = 'if(RUN_MODE STREQUAL "npu")\nif(NOT EXISTS ${TOOLKIT}/x)\nmessage(FATAL_ERROR "no")\nendif()\nendif()\n'
    assert len(found({"README.md": README.format("1-2"), "CMakeLists.txt": check + PROGRAM})) == 2
