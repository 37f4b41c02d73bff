"""One scenario of a sample: its data script, its program and its verify script, in a copy of its folder."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ascendrun.cpp.building.preprocess import Sources
from ascendrun.errors import BadInput
from ascendrun.project.aclnn.program import build_program
from ascendrun.project.cmake import read_source
from ascendrun.project.layout import code_of
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.samples.callee import project_called_by
from ascendrun.suite.samples.finding import Sample, refuse_graph_engine
from ascendrun.suite.samples.recipe import Step, variables_of
from ascendrun.suite.words import can_print_a_pass
from ascendrun.suite.workbench import Ran, Workbench

_LEFT_OUT = ("build", "out", "*.png", "*.jpg")
_EXPECTED = re.compile(r"gold|expect|ref", re.IGNORECASE)
_NO_AUTO_SYNC = re.compile(r"--cce-auto-sync=(off|false)")


def run(item: Item, bench: Workbench) -> Verdict:
    sample: Sample = item.details
    data, [program], verify = ([s for s in sample.steps if s.role == role] for role in ("data", "program", "verify"))
    for source in sample.sources:
        refuse_graph_engine(source)
    for step in sample.steps:
        _check(step, item.path)
    if any(map(_NO_AUTO_SYNC.fullmatch, sample.flags)):
        bench.options = bench.options._replace(auto_sync=False)
    built = build_program(_sources(sample, item.path), bench.soc, project_called_by(item.path, sample.sources))
    copy = _fresh_copy(item.path, bench, sample.steps)

    def run_script(step: Step, more: Sequence[str] = ()) -> Ran:
        return bench.run_script(
            [str(copy / step.words[0]), *step.words[1:], *more], copy / step.cwd, sample.environment
        )

    for step in data:
        if (ran := run_script(step)).status != 0:
            raise BadInput(f"{step.words[0]} could not make the data: {ran.last_line}")
    ran = bench.run(partial(built.run, program.words), copy / program.cwd, sample.environment)
    checks_itself = not verify and any(can_print_a_pass(code_of(source)) for source in sample.sources)
    verdict = bench.judge(ran, must_compare=checks_itself)
    if not ran.is_clean:
        return verdict
    for step in verify:
        pairs = _output_pairs(copy / step.cwd) if step.is_guessed and _takes_files(copy / step.words[0]) else [[]]
        if not pairs:
            return bench.verdict(None, f"output/ has no output beside a golden, so {step.words[0]} compared nothing")
        for pair in pairs:
            verdict = bench.judge(run_script(step, pair), must_compare=True, who=step.words[0])
            if not verdict.matched:
                return verdict
    return verdict


def _check(step: Step, folder: Path) -> None:
    if step.role != "program" and not (folder / step.words[0]).is_file():
        raise BadInput(f"the sample runs {step.words[0]}, but has no such file")
    if unknown := [name for word in step.words for name in variables_of(word)]:
        raise BadInput(f"{step.words[0]} is given ${unknown[0]}, for which the sample shows no value")


def _sources(sample: Sample, folder: Path) -> Sources:
    defines, include = ([flag[2:] for flag in sample.flags if flag.startswith(lead)] for lead in ("-D", "-I"))
    spare = [each for each in (folder, folder / "inc", folder / "include") if each.is_dir()]
    return Sources(sample.sources, defines, [*map(Path, include)], spare_folders=spare)


def _fresh_copy(folder: Path, bench: Workbench, steps: Sequence[Step]) -> Path:
    """An output of an earlier run must not pass for one of this run."""
    copy = bench.copy(folder, folder.name, _LEFT_OUT)
    for file in (*copy.glob("output*.bin"), *copy.glob("output/**/*")):
        if file.is_file() and not _EXPECTED.search(file.name):
            file.unlink()
    for place in (copy / step.cwd for step in steps):
        for name in ("input", "output"):
            (place / name).mkdir(parents=True, exist_ok=True)
    return copy


def _takes_files(script: Path) -> bool:
    return bool(re.search(r"""argv\[|add_argument\(\s*["']\w""", read_source(script)))


def _output_pairs(cwd: Path) -> list[list[str]]:
    """`golden_z.bin` goes with `output_z.bin`, and a single golden with the single other file."""
    names = sorted(file.name for file in (cwd / "output").glob("*.bin"))
    goldens = [name for name in names if "golden" in name]
    outputs = [name.replace("golden", "output") for name in goldens]
    if len(goldens) == 1 and len(names) == 2:
        outputs = [name for name in names if name not in goldens]
    if not set(outputs) <= set(names):
        return []
    return [[f"output/{output}", f"output/{golden}"] for output, golden in zip(outputs, goldens, strict=True)]
