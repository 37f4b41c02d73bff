"""What the cases of a project's sweep were made from, and what they left out."""

from collections.abc import Sequence

from ascendrun.cli.output.reply import Reply
from ascendrun.host.sweep.campaign import SweepResults

_SHOWN_FAMILIES = 4
_SHOWN_KEYS = 16


def show_survey(reply: Reply, results: SweepResults) -> None:
    _show_families(reply, results)
    reply.facts["guesses"] = results.remarks
    for number, remark in enumerate(results.remarks):
        reply.say("" if number else "guessed", remark, "yellow")

    types = [{name: dtype.short_name for name, dtype in each.items()} for each in results.missed_types]
    reply.facts["dtypes_never_run"] = types
    if names := dict.fromkeys("/".join(dict.fromkeys(each.values())) for each in types):
        reply.say("types", f"no case ran in {', '.join(names)}", "yellow")

    reached = results.reached_keys
    missed = None if results.kernel_keys is None else [key for key in results.kernel_keys if key not in reached]
    reply.facts["tiling_keys"] = {"reached": reached, "never_reached": missed}
    if reached or missed:
        never = f"; never {_some(missed)}" if missed else ""
        reply.say("keys", f"reached {_some(reached) or 'none'}{never}", "yellow" if missed else None)


def _show_families(reply: Reply, results: SweepResults) -> None:
    """A sample that was also varied is shown as its family."""
    every = list(dict.fromkeys(trial.family for trial in results.outcomes if trial.family))
    varied = [each for each in every if each.axes]
    families = [*varied, *(each for each in every if all(each.origin != other.origin for other in varied))]
    reply.facts["families"] = [{"shapes": str(x), "origin": x.origin, "varied": bool(x.axes)} for x in families]
    for number, each in enumerate(families[:_SHOWN_FAMILIES]):
        reply.say("" if number else "shapes", f"{each} ({'from' if each.axes else 'not varied, from'} {each.origin})")
    if families[_SHOWN_FAMILIES:]:
        reply.say("", f"and {len(families) - _SHOWN_FAMILIES} more")


def _some(keys: Sequence[int]) -> str:
    more = f" and {len(keys) - _SHOWN_KEYS} more" if len(keys) > _SHOWN_KEYS else ""
    return ", ".join(map(str, keys[:_SHOWN_KEYS])) + more
