"""Seeded random programs get the same verdicts from the sanitizer and from the oracle."""

from collections import Counter
from itertools import groupby

import pytest

from tests.sanitizer.oracle_calls import judge
from tests.sanitizer.programs import generate


def lines_of(findings, kind, place=lambda finding: True):
    return {finding.locations[-1].line for finding in findings if finding.kind == kind and place(finding)}


def is_on_chip(finding):
    return any(at.note == "the buffer" for at in finding.locations)


def misjudged_elements(runtime, addresses, size, defined):
    """The host reads each defined stretch whole, and both ends of the first and last undefined ones."""
    reads, wrong = [], []
    for address, elements in zip(addresses, defined, strict=True):
        stretches = [(is_defined, list(group)) for is_defined, group in groupby(range(size), elements.__contains__)]
        gaps = [stretch for is_defined, stretch in stretches if not is_defined]
        reads += [(address, stretch[0], len(stretch), True) for is_defined, stretch in stretches if is_defined]
        reads += [(address, gap[end], 1, False) for gap in gaps[:10] + gaps[10:][-10:] for end in (0, -1)]
    for address, first, count, is_defined in reads:
        before = sum(finding.count for finding in runtime.report.findings)
        runtime.memcpy_to_host(address + first, 4 * count)
        if is_defined != (before == sum(finding.count for finding in runtime.report.findings)):
            wrong.append((address.allocation.name, first, count, is_defined))
    return wrong


def compare(program, verdict, defined, **options):
    """Returns the findings, once they agree with the verdict."""
    findings, _, misjudged = program.run(lambda *device: misjudged_elements(*device, program.size, defined), **options)
    assert {finding.kind for finding in findings} <= {"race", "undefined", "out-of-bounds", "queue"}
    strays = Counter()
    for finding in findings:
        if finding.kind == "out-of-bounds" and not is_on_chip(finding):
            strays[finding.locations[-1].line, finding.severity] += finding.count
    assert strays == verdict.global_strays
    assert lines_of(findings, "out-of-bounds", is_on_chip) == verdict.local_strays
    assert lines_of(findings, "queue") == verdict.uses_after_free
    if not verdict.waits_depend_on_order:
        reported = {frozenset(at.line for at in finding.locations) for finding in findings if finding.kind == "race"}
        assert reported <= {frozenset(race[:2]) for race in verdict.races}
        assert reported >= {frozenset(race[:2]) for race in verdict.races if race[2]}
        # On chip, a later identical access stands in for an earlier one, so only the second line is certain.
        assert set().union(*reported) >= {later for _, later, is_global in verdict.races if not is_global}
    if not verdict.values_depend_on_timing:
        assert lines_of(findings, "undefined") == verdict.undefined_reads
        assert misjudged == []
    return findings


@pytest.mark.parametrize("batch", range(4))
def test_random_programs(batch):
    programs = [generate(seed) for seed in range(30 * batch, 30 * batch + 30)]
    faulty = [bool(compare(program, *judge(program))) for program in programs]
    assert 3 <= sum(faulty) <= 28
