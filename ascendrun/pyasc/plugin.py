"""`pytest --ascendrun`. pytest loads this for every run, so it imports nothing until the flag is given."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

_NAME = "ascendrun-session"


def pytest_addoption(parser: "pytest.Parser") -> None:
    add = parser.getgroup("ascendrun").addoption
    add("--ascendrun", action="store_true", help="Run pyasc kernels on the simulated device, and check them.")
    add("--ascendrun-soc", metavar="NAME", help="The chip, where a test names none.")
    add("--ascendrun-no-check", action="store_true", help="Turn the sanitizer off.")
    add("--ascendrun-strict", action="store_true", help="Let warnings fail the run too.")
    add("--ascendrun-portable", action="store_true", help="Let what the chip's compiler would refuse fail the run.")
    add("--ascendrun-ignore", action="append", default=[], metavar="KIND[:FILE[:LINE]]", help="Silence those findings.")
    add("--ascendrun-no-auto-sync", action="store_true", help="Check as if the compiler inserted no barriers.")


def pytest_load_initial_conftests(early_config: "pytest.Config") -> None:
    """A conftest.py may import asc, so this cannot wait for the configuration."""
    if early_config.known_args_namespace.ascendrun:
        from ascendrun.pyasc.pytest_session import PytestSession

        early_config.pluginmanager.register(PytestSession(early_config), _NAME)
