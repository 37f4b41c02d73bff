"""A pytest run on the simulated device. Tests reach their own assertions, and findings decide the exit code."""

from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

import pytest

from ascendrun.device.soc import DEFAULT_SOC, find_soc
from ascendrun.errors import BadInput, Unsupported
from ascendrun.pyasc.modules.importer import pyasc_session
from ascendrun.runtime import Options, Runtime

_FAULT, _UNSUPPORTED = 3, 4  # as for the command line
_KEY = "ascendrun"  # of a test's report, which carries plain data from an xdist worker


class PytestSession:
    def __init__(self, config: pytest.Config) -> None:
        given = config.known_args_namespace
        options = Options(
            check=not given.ascendrun_no_check,
            auto_sync=not given.ascendrun_no_auto_sync,
            strict=given.ascendrun_strict,
            portable=given.ascendrun_portable,
            ignore=given.ascendrun_ignore,
            host_program=True,
        )
        try:
            runtime = Runtime(find_soc(given.ascendrun_soc or DEFAULT_SOC.name), options)
        except BadInput as error:
            raise pytest.UsageError(str(error)) from None
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        self._session = cleanup.enter_context(pyasc_session(runtime))
        self._findings: dict[str, tuple[str, list[str]]] = {}  # the first text and the tests, by place
        self._unsupported: dict[str, None] = {}
        self._has_failed = False

    def pytest_report_header(self) -> str:
        return f"ascendrun: pyasc kernels run on a simulated {self._session.default_soc.name}"

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        self._attach(report, call)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, Any]:
        report = yield
        self._attach(report, getattr(report, "call", None))
        return report

    def _attach(self, report: Any, call: pytest.CallInfo[Any] | None) -> None:
        """Move what has been found since the last report to this one."""
        found, error = self._session.runtime.report, call and call.excinfo and call.excinfo.value
        unsupported = str(error) if isinstance(error, Unsupported) and report.failed else ""
        if not (found.findings or unsupported):
            return
        findings = [
            (f"{each.kind} {each.severity} {[at.stack for at in each.at_fault]}", str(each)) for each in found.findings
        ]
        setattr(report, _KEY, {"findings": findings, "failed": found.failed, "unsupported": unsupported})
        if findings:
            report.sections.append(("ascendrun findings", "\n".join(text for _, text in findings)))
        if unsupported:
            report.longrepr = f"unsupported: {unsupported}"
        self._session.start_new_report()

    def pytest_runtest_logreport(self, report: Any) -> None:
        attached = getattr(report, _KEY, None)
        if attached is None:
            return
        self._has_failed |= attached["failed"]
        if attached["unsupported"]:
            self._unsupported[attached["unsupported"]] = None
        for place, text in attached["findings"]:
            tests = self._findings.setdefault(place, (text, []))[1]
            if report.nodeid not in tests[-1:]:
                tests.append(report.nodeid)

    pytest_collectreport = pytest_runtest_logreport

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not (self._findings or self._unsupported):
            return
        terminalreporter.section("ascendrun", red=self._has_failed, yellow=not self._has_failed)
        for text, (first, *others) in self._findings.values():
            terminalreporter.line(f"{text}\n  in {first}" + (f" and {len(others)} more" if others else ""))
        for message in self._unsupported:
            terminalreporter.line(f"unsupported: {message}")
        if self._has_failed:
            terminalreporter.line("These findings fail the run, whatever the tests say.", red=True)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._unsupported:
            session.exitstatus = _UNSUPPORTED
        elif self._has_failed:
            session.exitstatus = _FAULT
