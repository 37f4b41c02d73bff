"""`asc.lib.host`: the tiling classes of Matmul. A platform is a chip."""

from ascendrun.device.soc import Soc, find_soc
from ascendrun.ops.matmul_tiling import *  # noqa: F403
from ascendrun.pyasc import session

PlatformAscendC = Soc


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str | None = None) -> Soc:
        return session.current().soc if soc_version is None else find_soc(soc_version)


def get_ascendc_platform() -> Soc:
    return PlatformAscendCManager.get_instance()
