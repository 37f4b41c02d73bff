"""`ascendrun socs`: the chips that can be simulated."""

from ascendrun.cli.command import make_command
from ascendrun.cli.output.reply import Reply
from ascendrun.device.soc import DEFAULT_SOC, GIB, KIB, MIB, SOCS

_MEMORIES = ("UB", "L1", "L0A", "L0B", "L0C")


def _socs(reply: Reply) -> None:
    reply.facts["socs"] = [
        soc._asdict()
        | {"arch": soc.arch.name, "memory_bytes": dict(soc.arch.memory_bytes), "default": soc is DEFAULT_SOC}
        for soc in SOCS
    ]
    headers = (
        "chip",
        "arch",
        "cube",
        "vector",
        "MHz",
        *(f"{name} KiB" for name in _MEMORIES),
        "L2 MiB",
        "GM GiB",
    )
    rows = [
        (
            soc.name + (" (default)" if soc is DEFAULT_SOC else ""),
            *(soc.arch.name, soc.cube_cores, soc.vector_cores, soc.clock_mhz),
            *(soc.arch.memory_bytes[name] // KIB for name in _MEMORIES),
            *(soc.l2_bytes // MIB, soc.gm_bytes // GIB),
        )
        for soc in SOCS
    ]
    reply.table(headers, rows, gap=False)


COMMAND = make_command("socs", _socs, [], help="List the chips, with their cores and memories.", example="socs")
