"""Compiling host sources, each to an object of its own in the cache."""

import math
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ascendrun.cpp.building.cache import scratch_in
from ascendrun.cpp.building.messages import compile_errors
from ascendrun.errors import Unsupported
from ascendrun.project.host_side.failures import explain_compile_failure
from ascendrun.project.host_side.memo import Made, Memo, digests
from ascendrun.project.host_side.sources import Source, reach_of
from ascendrun.project.host_side.toolkit import Toolkit, options_for
from ascendrun.runtime.isolate import Pool, host_cores

_PREREQUISITE = re.compile(r"(?:\\[ #]|[^\s])+")
_STALE_PRELUDE = re.compile("precompiled header|PCH file")


def objects_of(toolkit: Toolkit, sources: Sequence[Source], options: Sequence[str] = ()) -> list[Made]:
    """It also sees to the support object."""
    memos = [Memo("host object", toolkit.key, str(each.file), each.options, options) for each in sources]
    made = [memo.find() for memo in memos]
    missing = [index for index, each in enumerate(made) if not each]
    toolkit.prepare()
    jobs: list[Callable[[], Any]] = [_job(toolkit, sources[index], memos[index], options) for index in missing]
    lacks_support = not toolkit.has_support_object
    results = _in_parallel([toolkit.make_support_object] * lacks_support + jobs)[lacks_support:]
    return [each or results.pop(0) for each in made]


def _job(toolkit: Toolkit, source: Source, memo: Memo, options: Sequence[str]) -> Callable[[], Made]:
    """The files are read before the compiler reads them, so an edit in between makes the object stale at once."""
    reach = reach_of(source)
    generated = [str(file) for name in sorted(reach.outside) for file in toolkit.supply(name)]
    inputs = digests([*sorted(reach.places), *generated])
    return partial(_compile, toolkit, source, memo, options, inputs, reach.outside)


def _compile(
    toolkit: Toolkit, source: Source, memo: Memo, options: Sequence[str], inputs: dict[str, str], outside: set[str]
) -> Made:
    """The second try is the vendor's own way: with g++ if there is one, and with no header that is not asked for."""
    failures = []
    with scratch_in(memo.folder.parent) as scratch:
        compiled, listing = scratch / "source.o", scratch / "source.d"
        arguments = [*options, *source.options, f"-I{toolkit.stand_ins}", "-MMD", "-MF", str(listing)]
        arguments += ["-c", "-x", "c++", str(source.file), "-o", str(compiled)]
        for compiler, prelude in ((toolkit.compilers[0], toolkit.with_prelude), (toolkit.compilers[-1], [])):
            done = compiler.run([*compiler.language, *options_for(compiler), *prelude, *arguments])
            if done.succeeded:
                read = [file for file in _prerequisites(listing) if not file.startswith(f"{toolkit.folder}/")]
                return memo.keep(compiled, digests(set(read) - inputs.keys()) | inputs)
            if _STALE_PRELUDE.search(done.messages):
                toolkit.forget_precompiled()
            else:
                failures.append(toolkit.as_installed(done.messages))
    # What only one compiler minds is not what stands in the way.
    failures = sorted(failures or [done.messages], key=lambda messages: len(compile_errors(messages)) or math.inf)
    errors = [explain_compile_failure(messages, outside) for messages in failures]
    raise next((error for error in errors if isinstance(error, Unsupported)), errors[0])


def _prerequisites(listing: Path) -> list[str]:
    """Of the rule for make that the compiler wrote. They include headers that a macro names."""
    rule = os.fsdecode(listing.read_bytes()).replace("\\\n", " ").partition(": ")[2]
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in _PREREQUISITE.findall(rule)]


def _in_parallel(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """The first job's error comes first, however the jobs are timed."""
    if len(jobs) < 2 or host_cores() < 2:
        return [job() for job in jobs]
    with Pool(lambda index: jobs[index](), min(len(jobs), host_cores()), math.inf) as pool:
        endings = [answer.ending for answer in sorted(pool.answers(range(len(jobs))), key=lambda each: each.position)]
    for ending in endings:
        if ending.status is None:
            raise ending.error or OSError("a process that ran the compiler was killed")
    return [ending.value for ending in endings]
