"""The device that a pyasc program sees. pyasc has one per process, and so has this."""

from collections.abc import Callable
from typing import Any

from ascendrun.device.soc import Soc
from ascendrun.errors import BadInput, Unsupported
from ascendrun.runtime import Runtime


class Stream:
    """A launch ends before it returns, so a stream has no work to hold."""

    is_destroyed = False


class Session:
    """Its launches gather their findings in one report, and raise only if the device cannot go on."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.default_soc = runtime.soc
        self.stream = Stream()
        self.is_model = True
        self.on_launch: Callable[[Soc], None] = lambda soc: None
        self.soc = runtime.soc
        self._has_launched = False

    def runtime_for_launch(self) -> Runtime:
        if self.soc is not self.runtime.soc:
            if self._has_launched and self.runtime.report.profile is not None:
                raise Unsupported(
                    f"one profile of launches on {self.runtime.soc.name} and {self.soc.name} is not simulated"
                )
            self.runtime = Runtime(self.soc, self.runtime.options, report=self.runtime.report)
        self._has_launched = True
        self.on_launch(self.soc)
        return self.runtime

    def start_new_report(self) -> None:
        self.runtime = Runtime(self.runtime.soc, self.runtime.options)


_sessions: list[Session] = []


def start(runtime: Runtime) -> Session:
    _sessions.append(Session(runtime))
    return _sessions[-1]


def end() -> None:
    _sessions.pop()


def current() -> Session:
    if not _sessions:
        raise BadInput("pyasc code runs under `ascendrun run` or `pytest --ascendrun`")
    return _sessions[-1]


def require_usable(stream: Any) -> None:
    if stream is not None and not isinstance(stream, Stream):
        raise BadInput(f"a launch takes a stream such as rt.current_stream(), not a {type(stream).__name__}")
    if stream is not None and stream.is_destroyed:
        raise BadInput("the stream was destroyed")
