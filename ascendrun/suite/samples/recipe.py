"""How a sample says that it is run, in its `run.sh` or its README. The shell text is only read."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ascendrun.project.cmake import read_source

Role = Literal["data", "program", "verify"]

_SCRIPTS: Mapping[Role, re.Pattern[str]] = {
    "verify": re.compile(r"(\w*_)?(verif|compar|check)\w*\.py"),
    "data": re.compile(r"(gen(erate)?(_\w*|[A-Z]\w*|data)?|(make|create|prepare)_\w+|\w*data_?gen\w*)\.py"),
}
_BLOCK = re.compile(r"^[ \t>]*```[^\n]*\n(.*?)^[ \t>]*```", re.MULTILINE | re.DOTALL)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`")
_LEADING = ("if", "then", "else", "elif", "do", "!", "{", "export", "local", "env", "time", "exec", "$")
_PROFILERS = ("msprof", "msopprof", "mssanitizer")
_RUN_SCRIPT_CALL = re.compile(r"^\s*(?:(?:ba)?sh (?:\./)?|\./)run\.sh((?: +\w[\w.]*)+) *(?:#.*)?$", re.MULTILINE)
_CHIP = re.compile(r"dav-\d+")


class Step(NamedTuple):
    role: Role
    words: Sequence[str]  # first the script's path in the sample, or the program's name
    cwd: str = "."
    is_guessed: bool = False  # the sample does not say how it is called


class Recipe(NamedTuple):
    """Its words may hold `$NAME`."""

    settings: Mapping[str, str] = {}  # the -D of its cmake command
    variables: Mapping[str, Sequence[str]] = {}  # of the shell. A loop's has several values
    steps: Sequence[Step] = ()


def scripts_in(folder: Path) -> dict[Path, Role]:
    files = [*sorted(folder.glob("scripts/*.py")), *sorted(folder.glob("script/*.py")), *sorted(folder.glob("*.py"))]
    return {file.relative_to(folder): role for file in files if (role := _role_of(file.name))}


def readme_in(folder: Path) -> str:
    files = sorted(file for file in folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*") if file.is_file())
    return read_source(files[0]) if files else ""


def recipes_in(folder: Path) -> list[Recipe]:
    return _of_run_script(folder) or _of_readme(folder)


def _of_run_script(folder: Path) -> list[Recipe]:
    """One for each list of plain arguments that the README gives it."""
    if not (script := folder / "run.sh").is_file():
        return []
    lines = dict.fromkeys(re.sub(r"\b(cpu|sim)\b", "npu", line) for line in _RUN_SCRIPT_CALL.findall(readme_in(folder)))
    calls = [line.split() for line in lines] or [[]]
    arguments = ({str(number): [word] for number, word in enumerate(call, 1)} for call in calls)
    recipes = (_read(read_source(script), folder, each) for each in arguments)
    return [recipe for recipe in recipes if recipe.steps]


def _of_readme(folder: Path) -> list[Recipe]:
    """One for each way in which it configures the build."""
    recipes = [Recipe()]
    for block in _BLOCK.findall(readme_in(folder)):
        last, new = recipes[-1], _read(block, folder, recipes[-1].variables)
        if re.search(r"(^|[;&] *)cmake (?!--)", re.sub(r"(?m)^\s+", "", block), re.MULTILINE):
            recipes.append(new)
        else:  # it goes on with the last one, or shows a step of it again
            known = {step.role for step in last.steps}
            steps = [*last.steps, *(step for step in new.steps if step.role not in known)]
            recipes[-1] = last._replace(variables=new.variables, steps=steps)
    distinct, fullest = dict[str, Recipe](), max(len(recipe.steps) for recipe in recipes)
    for recipe in [*recipes[1:], recipes[0]]:  # what comes before any cmake command is the last resort
        if len(recipe.steps) == fullest:
            distinct.setdefault(repr(sorted(i for i in recipe.settings.items() if is_choice(*i))), recipe)
    return list(distinct.values())


def is_choice(name: str, value: str) -> bool:
    """Whether the variable picks what the sample does, rather than where it runs or how it is built."""
    is_about_the_build = re.match(r"CMAKE_|_?ASCEND_|SOC_VERSION|RUN_MODE|BUILD_TYPE", name)
    return not (is_about_the_build or _CHIP.search(value) or "/" in value)


def expanded(word: str, values: Mapping[str, str]) -> str:
    """A variable with no value stays as it is written."""
    return _VARIABLE.sub(lambda at: values.get(at[1] or at[2], at[0] if at[3] is None else at[3]), word)


def variables_of(word: str) -> list[str]:
    return [bare or braced for bare, braced, _ in _VARIABLE.findall(word)]


def _role_of(script: str) -> Role | None:
    return next((role for role, pattern in _SCRIPTS.items() if pattern.fullmatch(os.path.basename(script))), None)


def _read(text: str, folder: Path, earlier: Mapping[str, Sequence[str]]) -> Recipe:
    settings, variables, steps = dict[str, str](), dict(earlier), list[Step]()
    cwd = last_cwd = "."
    for words in _commands(text):
        known = {name: values[0] for name, values in variables.items()}
        while words and (words[0] in _LEADING or _ASSIGNMENT.fullmatch(words[0])):
            if found := _ASSIGNMENT.fullmatch(words.pop(0)):
                value = expanded(found[2], known)
                if value and "$" not in value:  # later ones are mostly those of options that were not given
                    variables.setdefault(found[1], [value])
        if not words:
            continue
        command, *arguments = words = [expanded(word, known) if word.endswith(".py") else word for word in words]
        if command == "for" and arguments[1:2] == ["in"] and arguments[2:] and "$" not in "".join(arguments):
            variables[arguments[0]] = arguments[2:]
        elif command == "cd" and arguments:
            place = last_cwd if arguments[0] == "-" else _place(cwd, arguments[0])
            last_cwd, cwd = cwd, place if re.match(r"build|out", place) else "."  # any other leads to the sample
        elif command == "cmake":
            for name, value in re.findall(r"(?:^|\0)-D\0?(\w+)(?::\w+)?=([^\0]*)", "\0".join(arguments)):
                settings.setdefault(name, value)
        elif step := _script_step(words, folder, cwd) or _program_step(words, cwd):
            cwd = step.cwd
            if not any(step == each or step.role == each.role == "program" for each in steps):
                steps.append(step)
    # A script of any name makes data, if the program runs after it.
    program = next((index for index, step in enumerate(steps) if step.role == "program"), 0)
    steps[program:] = [step for step in steps[program:] if step.role == "program" or _role_of(step.words[0])]
    return Recipe(settings, variables, steps)


def _script_step(words: Sequence[str], folder: Path, cwd: str) -> Step | None:
    at = next((index for index, word in enumerate(words) if word.endswith(".py")), None)
    if at is None or (at and not re.search(r"python[\d.]*\}?$", words[0], re.IGNORECASE)):
        return None
    # Where the text left out a `cd`, the script's path shows it.
    places = [cwd, "build" if words[at].startswith("../") else "."]
    cwd = next((each for each in places if (folder / _place(each, words[at])).is_file()), places[-1])
    script, role = _place(cwd, words[at]), _role_of(words[at])
    if not role and (script.startswith(("..", "/", "setup.py")) or not (folder / script).is_file()):
        return None
    arguments = [os.path.relpath(_place(cwd, word), cwd) if _is_rooted(word) else word for word in words[at + 1 :]]
    return Step(role or "data", [script, *arguments], cwd)


def _program_step(words: Sequence[str], cwd: str) -> Step | None:
    if words[0] in _PROFILERS:
        programs = (word.removeprefix("--application=") for word in words if "./" in word and "--output" not in word)
        words = next(programs, "").split()
    if words and re.fullmatch(r"\.\.?/[\w${}/.-]*", words[0]) and not words[0].endswith((".sh", ".run", ".py", "/")):
        return Step("program", [os.path.basename(words[0]), *words[1:]], cwd)
    return None


def _is_rooted(path: str) -> bool:
    """A path that starts with a variable is taken to start at the sample."""
    return bool(re.match(r"\$(\w+|\{\w+\})/", path))


def _place(cwd: str, path: str) -> str:
    return os.path.normpath((path.partition("/")[2] or ".") if path.startswith("$") else os.path.join(cwd, path))


def _commands(text: str) -> Iterator[list[str]]:
    """Each simple command, without its redirections. A line that is no shell is passed over."""
    text = _CHIP.sub("dav-2201", text.replace("\\\n", " "))

    def substitute(found: re.Match[str]) -> str:
        command = found[0].strip("`$()")
        return "$OUTPUT" + (f"; {command};" if ".py" in command else "")

    text = re.sub(rf'"({_SUBSTITUTION.pattern})"', r"\1", text)
    while _SUBSTITUTION.search(text):
        text = _SUBSTITUTION.sub(substitute, text)
    for line in text.splitlines():
        lexer = shlex.shlex(re.sub(r"(?<=\s)\d(?=>)", "", line), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:
            continue
        words, is_redirected = list[str](), False
        for token in [*tokens, ";"]:
            if token and set(token) <= set("&<>") and set(token) != {"&"}:
                is_redirected = True
            elif token and set(token) <= set(";&|()"):
                yield words
                words, is_redirected = [], False
            elif not is_redirected:
                words.append(token)
