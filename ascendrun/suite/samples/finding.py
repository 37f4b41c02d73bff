"""Telling a sample folder, and the build of each of its programs in each scenario."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ascendrun.errors import Unsupported
from ascendrun.project.cmake import read_source
from ascendrun.project.includes import included_names
from ascendrun.project.layout import HEADER_SUFFIXES, SOURCE_SUFFIXES, code_of
from ascendrun.suite.item import Item
from ascendrun.suite.samples.configure import CHIP, Configuration, Target
from ascendrun.suite.samples.recipe import Step, readme_in, scripts_in
from ascendrun.suite.samples.scenarios import ON_A2, scenarios_of

_MAIN = re.compile(r"\b(int|int32_t|auto)\s+main\s*\(")
_ASCEND = re.compile(r"#\s*include\s*[<\"](acl/|aclnn|aclrtlaunch_|kernel_operator|tikicpulib|ge/)|\b__aicore__\b|<<<")
_GRAPH_ENGINE = re.compile(r'#\s*include\s*["<](?:\w+/)*(ge_api\w*\.h|ge_ir_build\.h)')


class Sample(NamedTuple):
    sources: Sequence[Path]
    flags: Sequence[str]
    environment: Mapping[str, str]
    steps: Sequence[Step]


def items(folder: Path) -> list[Item]:
    """None if it is no sample. A program that lies about with no script and no build of its own is not one."""
    if not (scripts_in(folder) or (folder / "CMakeLists.txt").is_file() or (folder / "run.sh").is_file()):
        return []
    if not any(_programs(folder, Configuration(folder, ON_A2))):
        return []
    configured = [(scenario, Configuration(folder, scenario.settings)) for scenario in scenarios_of(folder)]
    if reason := _why_not_for_a2(folder, [configuration.refusal for _, configuration in configured]):
        return [Item("sample", folder, folder.name, refusal=reason)]
    configured = [each for each in configured if not each[1].refusal]
    shared = set.intersection(*({*scenario.choices.items()} for scenario, _ in configured))
    found = {}
    for scenario, configuration in configured:
        programs = dict(_programs(folder, configuration))
        for program, target in programs.items():
            words = [program] if len(programs) > 1 else []
            words += ("=".join(choice) for choice in scenario.choices.items() if choice not in shared)
            steps = [s._replace(words=[program, *s.words[1:]]) if s.role == "program" else s for s in scenario.steps]
            details = Sample(target.sources, target.flags, scenario.environment, steps)
            name = ",".join(words) or folder.name
            found[name] = Item("sample", folder, name, None, details)
    return list(found.values())


def _why_not_for_a2(folder: Path, refusals: Sequence[str]) -> str:
    cmake = folder / "CMakeLists.txt"
    texts = [readme_in(folder), read_source(cmake) if cmake.is_file() else ""]
    chips = next(filter(None, (set(re.findall(r"dav-\d+", text)) for text in texts)), None)
    if chips and ON_A2[CHIP] not in chips:
        return f"it is only for {', '.join(sorted(chips))}; only Atlas A2 is simulated"
    return f"its CMake file does not build it for Atlas A2: {refusals[0]}" if all(refusals) else ""


def refuse_graph_engine(source: Path) -> None:
    if source.is_file() and (header := _GRAPH_ENGINE.search(code_of(source))):
        raise Unsupported(f"the graph engine ({header[1]}) is not simulated")


def has_main(source: Path) -> bool:
    return source.is_file() and bool(_MAIN.search(code_of(source)))


def _programs(folder: Path, configuration: Configuration) -> Iterator[tuple[str, Target]]:
    """Those of the CMake file. Where it does not tell, a program is a `main()` with the sources beside it."""
    near = [file for place in (folder, folder / "src") for file in sorted(place.glob("[!.]*")) if file.is_file()]
    code = {file: code_of(file) for file in near if file.suffix in SOURCE_SUFFIXES + HEADER_SUFFIXES}
    included = {Path(name).name for text in code.values() for name in included_names(text)}
    mains = [file for file in code if file.suffix in SOURCE_SUFFIXES and _MAIN.search(code[file])]
    others = [f for f in code if f.suffix in SOURCE_SUFFIXES and f not in mains and f.name not in included]
    named = {name: configuration.parts_of(name) for name, each in configuration.targets.items() if each.is_program}
    named = {name: target for name, target in named.items() if any(map(has_main, target.sources))}
    rest = configuration.parts_of(None)
    unnamed = {main.stem: rest._replace(sources=[main, *rest.sources]) for main in mains}
    for name, target in (named or unnamed).items():
        sources = [source for source in dict.fromkeys(target.sources) if source.name not in included]
        texts = [code_of(source) for source in sources if source.is_file()]
        if not named or not any("__global__" in text for text in texts):
            sources += [other for other in others if other not in sources]
        if any(map(_ASCEND.search, [*texts, *code.values()])):
            yield name, target._replace(sources=sources)
