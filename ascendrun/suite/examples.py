"""The programs in a project's examples/. Most only print their results, and then nothing has been compared."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ascendrun.cpp.building.preprocess import Sources
from ascendrun.project.aclnn.program import build_program
from ascendrun.project.layout import SOURCE_SUFFIXES, Project, code_of, files_for_a2, is_for_a2
from ascendrun.report.kinds import Kind
from ascendrun.suite import samples
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.samples.finding import has_main, refuse_graph_engine
from ascendrun.suite.samples.recipe import scripts_in
from ascendrun.suite.words import can_print_a_pass, read_verdict
from ascendrun.suite.workbench import Workbench

_KIND, _FOLDER = "example", "examples"


def items(project: Project) -> Iterator[Item]:
    """A folder with scripts for its data is run as a sample is. Every other `main()` is an example by itself."""
    examples, taken = project.folder / _FOLDER, set[Path]()
    for folder in (examples, *sorted(examples.glob("[!.]*")), *sorted(project.folder.glob("*[Ii]nvocation*"))):
        if folder.is_dir() and is_for_a2(folder / "_", project.folder) and scripts_in(folder):
            for sample in samples.items(folder):
                sources = sample.details.sources if sample.details else []
                name = folder.name if sample.name == folder.name else f"{folder.name}/{sample.name}"
                taken.update(sources)
                yield sample._replace(
                    kind=_KIND,
                    path=project.folder,
                    name=name,
                    file=next(filter(has_main, sources), None),
                    details=sample,
                )
    for file in files_for_a2(examples, SOURCE_SUFFIXES):
        if file not in taken and has_main(file):
            yield Item(_KIND, project.folder, file.relative_to(examples).with_suffix("").as_posix(), file)


def run(item: Item, bench: Workbench) -> Verdict:
    if item.details:
        return samples.run(item.details, bench)
    assert item.file is not None
    main, examples = item.file, item.path / _FOLDER
    refuse_graph_engine(main)
    sources = _sources(main)
    program = build_program(sources, bench.soc, Project(item.path))
    cwd = bench.copy(examples, _FOLDER) / main.parent.relative_to(examples)
    ran = bench.run(start := partial(program.run, [main.stem]), cwd)
    refusal = next((finding for finding in bench.report.findings if finding.kind is Kind.REFUSED), None)
    if refusal and not (ran.is_clean and read_verdict(ran.output).passed):  # one that passes may have asked for it
        return bench.verdict(None, refusal.message)
    if not ran.is_clean:
        return bench.judge(ran, must_compare=any(can_print_a_pass(code_of(file)) for file in sources.files))
    return bench.verdict(bench.fails_without_kernels(start, cwd) or None)


def _sources(main: Path) -> Sources:
    """With the sources beside it that are neither programs nor included by one."""
    beside = [file for file in files_for_a2(main.parent, SOURCE_SUFFIXES) if file.parent == main.parent]
    code = "".join(map(code_of, beside))
    helpers = [file for file in beside if not has_main(file) and f'{file.name}"' not in code]
    folders = (place / name for place in (main.parent, main.parent.parent) for name in ("inc", "include"))
    return Sources([main, *helpers], include_folders=[folder for folder in folders if folder.is_dir()])
