"""The scenarios of a sample: each combination of the values that its README and its CMake file give a variable."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ascendrun.project.cmake import read_source
from ascendrun.suite.samples.configure import CHIP, Configuration
from ascendrun.suite.samples.recipe import (
    Recipe,
    Step,
    expanded,
    is_choice,
    readme_in,
    recipes_in,
    scripts_in,
    variables_of,
)

# A sample is built as for a real chip, whatever its own defaults are.
ON_A2 = {CHIP: "dav-2201", "CMAKE_ASC_RUN_MODE": "npu", "RUN_MODE": "npu", "SOC_VERSION": "Ascend910B1"}

_SCENARIO = re.compile(r"scenario|case", re.IGNORECASE)
_MOST_VALUES = 64
_MOST_MODES = 4  # a variable with more values is a size or a count, unless its name says otherwise
_RANGE = re.compile(r"(?<![\w.-])(\d{1,2})(?:`?\s*(?:[-~\uff5e]|to)\s*`?(\d{1,2}))?(?![\w.-])", re.ASCII)
_LABEL = re.compile(r"(?<![\w.=-])(\d{1,2})(?= ?(?:[=:(\uff1a\uff08]|仅|only|is only))", re.ASCII)
_ONLY_950 = re.compile(r"(?=.*(仅|only))(?=.*(950|3510))(?!.*(A2|910|2201))")
_SCRIPT_OPTION = re.compile(r"""add_argument\(\s*["'](--?(?:scenario|case)\w*)""", re.IGNORECASE)


class Scenario(NamedTuple):
    choices: Mapping[str, str]  # what tells it from the sample's others
    settings: Mapping[str, str]  # for CMake
    environment: Mapping[str, str]
    steps: Sequence[Step]


def scenarios_of(folder: Path) -> Iterator[Scenario]:
    """Some may be refused by the CMake file."""
    readme, plain = readme_in(folder), Configuration(folder, ON_A2)
    for written in recipes_in(folder):
        recipe = _with_variables(_with_scripts(written, folder, plain), plain)
        words = [*recipe.settings.values(), *(word for step in recipe.steps for word in step.words[1:])]
        used = dict.fromkeys(name for word in words for name in variables_of(word))
        names = [name for name in used if name in recipe.variables and is_choice(name, recipe.variables[name][0])]
        fixed = {name: values[0] for name, values in recipe.variables.items()} | ON_A2
        ranges = {name: _values_of(name, recipe, readme, folder, plain) for name in names}
        for chosen in _combinations(ranges, fixed):
            known = fixed | chosen
            settings = {name: expanded(value, known) for name, value in recipe.settings.items()}
            settings = {name: value for name, value in settings.items() if "$" not in value and is_choice(name, value)}
            literal = {name: value for name, value in recipe.settings.items() if "$" not in value}
            steps = [step._replace(words=[expanded(word, known) for word in step.words]) for step in recipe.steps]
            environment = {name: value for name, value in known.items() if _is_portable(name, value)}
            choices = {name: value for name, value in literal.items() if is_choice(name, value)} | chosen
            yield Scenario(choices, settings | ON_A2, environment, steps)


def _is_portable(name: str, value: str) -> bool:
    """Whether a variable of the shell means here what it meant on its author's machine."""
    return name.isidentifier() and not re.search(r"PATH|^LD_", name) and "/" not in value


def _combinations(ranges: Mapping[str, Sequence[str]], usual: Mapping[str, str]) -> list[dict[str, str]]:
    """All of them, or if those are many, each value with the usual ones of the other variables."""
    if math.prod(map(len, ranges.values())) <= _MOST_VALUES:
        return [dict(zip(ranges, values, strict=True)) for values in product(*ranges.values())]
    plain = {name: usual[name] for name in ranges}
    return [plain | {name: value} for name, values in ranges.items() for value in values]


def _with_scripts(recipe: Recipe, folder: Path, plain: Configuration) -> Recipe:
    """What the recipe leaves out is still run: a verify script is never passed over."""
    cwd = recipe.steps[0].cwd if recipe.steps else "."
    steps = list(recipe.steps)
    scenario = next(filter(_SCENARIO.search, [*recipe.settings, *plain.choices]), None)
    scripts = sorted(scripts_in(folder).items(), key=lambda each: each[0].stem not in ("gen_data", "verify_result"))
    for script, role in scripts:
        if all(step.role != role for step in steps):
            option = scenario and _SCRIPT_OPTION.search(read_source(folder / script))
            value = recipe.settings.get(scenario or "", f"${scenario}")
            steps.append(Step(role, [str(script), *([f"{option[1]}={value}"] if option else [])], cwd, is_guessed=True))
    if all(step.role != "program" for step in steps):
        steps.append(Step("program", [""], cwd))
    return recipe._replace(steps=sorted(steps, key=lambda step: ("data", "program", "verify").index(step.role)))


def _with_variables(recipe: Recipe, plain: Configuration) -> Recipe:
    """A number given to CMake stands for its other values too, and so does the same number given to a script."""
    settings, variables, steps = dict(recipe.settings), dict(recipe.variables), recipe.steps
    for name in filter(_SCENARIO.search, plain.choices):
        settings.setdefault(name, plain.variables[name])
    for name, value in settings.items():
        if value.isdecimal() and is_choice(name, value):
            settings[name], variables[name] = f"${name}", [value]
            same = re.compile(rf"(^|=){value}$")
            steps = [step._replace(words=[same.sub(rf"\1${name}", word) for word in step.words]) for step in steps]
    return Recipe(settings, variables, steps)


def _values_of(name: str, recipe: Recipe, readme: str, folder: Path, plain: Configuration) -> list[str]:
    given = list(recipe.variables[name])
    settings = [setting for setting, value in recipe.settings.items() if name in variables_of(value)]
    names = "|".join(map(re.escape, {name, *settings}))
    rows = re.findall(rf"(?m)^\s*\|\s*`?(?:{names})`?\s*\|(.*)", readme)
    cells = [cell for row in rows for cell in row.split("|")]
    if not given[0].isdecimal():
        listed = next((values for cell in cells if given[0] in (values := re.findall(r"`(\w+)`", cell))), [])
        return list(dict.fromkeys([*given, *listed]))
    comments = " ".join(re.findall(rf"(?m)^\s*(?:export )?{re.escape(name)}=\d+\s*#(.*)", readme))
    numbers = {int(value) for value in given if value.isdecimal()}
    numbers.update(next(filter(None, map(_numbers_in, cells)), ()))
    numbers.update(map(int, re.findall(rf"(?:\b|-D)(?:{names}) ?= ?(\d{{1,2}})(?!\d)", readme, re.ASCII)))
    numbers.update(map(int, re.findall(r"(?<!\S)(\d{1,2})[:\uff1a]", comments)))
    for setting in settings:

        def is_refused(number: int, setting: str = setting) -> bool:
            return bool(Configuration(folder, ON_A2 | {setting: str(number)}).refusal)

        if is_refused(_MOST_VALUES):  # so it checks the value
            numbers.update(number for number in range(_MOST_VALUES) if not is_refused(number))
        elif _SCENARIO.search(setting):
            numbers.update(_numbers_in(plain.choices.get(setting, "")))
    if len(numbers) > _MOST_MODES and not _SCENARIO.search(names):
        return given
    return [str(number) for number in sorted(numbers - _only_for_the_950(cells))] or given


def _only_for_the_950(cells: Sequence[str]) -> set[int]:
    """From a description such as "1=through GM, 2=direct (Ascend 950 only)"."""
    remarks = (zip(parts[1::2], parts[2::2], strict=True) for parts in map(_LABEL.split, cells))
    return {int(number) for cell in remarks for number, remark in cell if _ONLY_950.match(remark)}


def _numbers_in(text: str) -> list[int]:
    return [number for first, last in _RANGE.findall(text) for number in range(int(first), int(last or first) + 1)]
