import pytest

from ascendrun.device.soc import find_soc
from ascendrun.host.execute import execute
from ascendrun.host.plan import plan_for_arrays
from ascendrun.host.settings import Settings
from ascendrun.runtime import Options


@pytest.fixture
def run_silently():
    """Runs an operator on arrays with every check on, and requires that nothing at all is found."""

    def run(operator, *arrays, soc="910B1", blocks=None, kernel=None, **attributes):
        plan = plan_for_arrays(operator, Settings(kernel, None, find_soc(soc), blocks, attributes), arrays)
        [output], report = execute(plan, arrays, Options(strict=True))
        assert [finding.message for finding in report.findings] == []
        return output

    return run
