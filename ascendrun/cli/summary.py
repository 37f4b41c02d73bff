"""The parts of a reply that several commands share: the plan, and the verdict of a comparison."""

from ascendrun.cli.reply import Reply, Status, plural
from ascendrun.host.compare import Comparison
from ascendrun.host.plan import Plan
from ascendrun.lang import Struct


def show_plan(reply: Reply, label: str, plan: Plan) -> None:
    operator, case, launches = plan.operator, plan.case, plan.launches
    blocks = max((launch.blocks for launch in launches), default=0)
    reply.facts.update(operator=operator.name, kernel=plan.kernel.name, soc=case.soc.name)
    reply.facts.update(blocks=blocks, launches=len(launches))
    if launches and launches[0].tiling is not None:
        reply.facts["tiling"] = Struct.to_dict(launches[0].tiling)

    kernel = f" ({plan.kernel.name} kernel)" if len(operator.kernels) > 1 else ""
    repeats = f", {len(launches)} launches" if len(launches) != 1 else ""
    reply.say(label, f"{operator.name}{kernel} on {case.soc.name}, {plural(blocks, 'block')}{repeats}")
    if operator.summary:
        reply.say("", operator.summary(case))


def show_comparison(reply: Reply, comparison: Comparison, golden: str) -> None:
    reply.facts["verify"] = comparison.to_json()
    if not comparison.passed and reply.status is Status.OK:
        reply.status = Status.MISMATCH
    headline, *details = describe_comparison(comparison, golden)
    label, colour = ("verified", "green") if comparison.passed else ("mismatch", "red")
    reply.say(label, headline, colour, important=not comparison.passed)
    for line in details:
        reply.say("", line, important=not comparison.passed)


def describe_comparison(comparison: Comparison, golden: str) -> list[str]:
    if comparison.shape_problem:
        return [f"against {golden}: {comparison.shape_problem}"]
    rtol, atol = comparison.tolerance
    bounds = f"rtol {rtol:.3g}, atol {atol:.3g}"
    elements = plural(comparison.elements, "element")
    if comparison.max_error == 0:
        return [f"{elements} equal to {golden}"]
    if comparison.mismatches == 0:
        return [f"{elements} close to {golden} (largest error {comparison.max_error:.3g}; {bounds})"]

    percent = 100 * comparison.mismatches / comparison.elements
    allowed = f"; {100 * comparison.allow:.3g} % allowed" if comparison.allow else ""
    runs = [str(first) if first == last else f"{first}-{last}" for first, last in comparison.runs]
    if comparison.run_count > len(runs):
        runs.append("...")
    return [
        f"{comparison.mismatches} of {elements} differ from {golden} ({percent:.3g} %{allowed}; {bounds})",
        f"first at index {comparison.first}, last at {comparison.last}, "
        f"in {plural(comparison.run_count, 'run')}: {', '.join(runs)}",
        *(f"[{m.at}] is {_number(m.output)}, expected {_number(m.golden)}" for m in comparison.worst),
    ]


def _number(value: float) -> str:
    return f"{value:.9g}" if isinstance(value, float) else str(value)
