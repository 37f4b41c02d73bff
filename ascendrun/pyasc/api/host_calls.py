"""`asc.runtime.config` and `asc.lib.runtime`. Both of pyasc's back ends mean the simulated device."""

from enum import Enum
from typing import Any

from ascendrun.device.enums import KernelType as KernelType
from ascendrun.device.soc import SOCS
from ascendrun.errors import BadInput
from ascendrun.pyasc import session
from ascendrun.pyasc.session import Stream as Stream
from ascendrun.pyasc.values.missing import refuse

_CHIPS = "B1 B2 B2C B3 B4 B4-1 _9362 _9372 _9381 _9382 _9391 _9392"
_MODULES = "SYSTEM AICPU CCPU DCPU AICORE TSCPU PCIE VECTOR_CORE HOST_AICPU"
_FACTS = "ENV VERSION MASTERID CORE_NUM OS_SCHED IN_USED ERROR_MAP OCCUPY ID IP ENDIAN CUBE_NUM"


def _enum(name: str, members: Any) -> Any:
    return Enum(name, members)


Backend = _enum("Backend", {"Model": "Model", "NPU": "NPU"})
Platform = _enum("Platform", {f"Ascend910{chip}".replace("-", "_"): f"Ascend910{chip}" for chip in _CHIPS.split()})
DeviceModuleType = _enum("DeviceModuleType", [f"RT_MODULE_TYPE_{name}" for name in _MODULES.split()])
DeviceInfoType = _enum("DeviceInfoType", [f"INFO_TYPE_{name}" for name in _FACTS.split()])


def _member(enum: Any, value: Any) -> Any:
    try:
        return enum(value)
    except ValueError:
        raise BadInput(f"pyasc has no {enum.__name__} {value}; it has {', '.join(m.value for m in enum)}") from None


def set_platform(backend: Any, soc_version: Any = None, device_id: int | None = None, check: bool = True) -> None:
    """Without a platform, the chip is the one that the command line chose."""
    current = session.current()
    current.is_model = _member(Backend, backend) is Backend.Model
    if soc_version is None:
        current.soc = current.default_soc
    else:
        set_soc_version(soc_version)
    if device_id is not None:
        set_device(device_id)


def set_soc_version(soc_verison: Any) -> None:  # pyasc's spelling
    name = _member(Platform, soc_verison).value
    session.current().soc = next((soc for soc in SOCS if soc.name == name), None) or refuse(f"the chip {name}")


def current_platform() -> str:
    return session.current().soc.name


def get_soc_version() -> Any:
    return _member(Platform, current_platform())


def use_model(custom_lib_prefix: str | None = None) -> None:
    session.current().is_model = True


def use_npu(custom_lib_prefix: str | None = None) -> None:
    session.current().is_model = False


def is_model() -> bool:
    return session.current().is_model


def is_available() -> bool:
    return True


is_initialized = is_available


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


default_device = current_device


def set_device(device_id: int) -> None:
    session.current().runtime.set_device(device_id)


def reset_device(device_id: int | None = None) -> None:
    set_device(device_id or 0)
    session.current().stream = Stream()


def device_info(module_type: Any, info_type: Any, device_id: int | None = None) -> int:
    set_device(device_id or 0)
    soc = session.current().soc
    cores = {"RT_MODULE_TYPE_AICORE": soc.cube_cores, "RT_MODULE_TYPE_VECTOR_CORE": soc.vector_cores}
    if info_type is not DeviceInfoType.INFO_TYPE_CORE_NUM or module_type.name not in cores:
        refuse(f"device_info({module_type.name}, {info_type.name})")
    return cores[module_type.name]


def current_stream(device_id: int | None = None) -> Stream:
    set_device(device_id or 0)
    return session.current().stream


def create_stream(priority: int = 0) -> Stream:
    return Stream()


def destroy_stream(stream_handle: Stream) -> None:
    session.require_usable(stream_handle)
    stream_handle.is_destroyed = True


def synchronize(stream_handle: Stream | None = None, timeout: int = 0) -> None:
    session.require_usable(stream_handle)


def synchronize_device() -> None:
    synchronize()
