"""The entries of a chip's platform file, which host code reads with `GetPlatformRes`."""

from typing import NamedTuple

from ascendrun.cpp.bridge.platform_calls import chip_figures
from ascendrun.device.soc import A2, BLOCK_BYTES, Soc
from ascendrun.errors import Unsupported

_SIZES = {
    "SoCInfo": "ai_core_cnt=cube_cores cube_core_cnt=cube_cores vector_core_cnt=vector_cores l2_size=L2 memory_size=GM",
    "AICoreSpec": "l0_a_size=L0A l0_b_size=L0B l0_c_size=L0C l1_size=L1 ub_size=UB fb0_size=FB bt_size=BT",
    "AICoreMemoryRates": "ddr_rate=GM_rate l2_rate=L2_rate",
    "version": "NpuArch=arch",
}
# Tiling code tells generations apart by whether these exist, and by the types that they name.
_A2_INSTRUCTIONS = {
    "Intrinsic_mmad": "f162f32,f322f32,bf162f32,s8s8,s4s4",
    "Intrinsic_data_move_l12bt": "f16,f32,s32",
    "Intrinsic_fix_pipe_l0c2out": "f32,s32",
    "Intrinsic_data_move_out2l1_nd2nz": "u8,s8,f16,f32",
    "Intrinsic_data_move_l0c2ub": "",
    "Intrinsic_fix_pipe_l0c2ub": "",
}


class Chip(NamedTuple):
    """As host code is told of it."""

    soc: Soc
    ub_bytes: int | None = None  # if a test makes one up
    counts_cube_cores: bool = False

    @property
    def figures(self) -> dict[str, int]:
        figures = chip_figures(self.soc)
        figures["cores"] = self.soc.cube_cores if self.counts_cube_cores else self.soc.vector_cores
        return figures | ({"UB": self.ub_bytes, "tiling_UB": self.ub_bytes} if self.ub_bytes else {})

    def entry(self, section: str, key: str) -> str:
        """Empty for one that the chip's file lacks, as it does a known key in other letter case."""
        entries = _entries(self.soc, self.figures).get(section, {})
        if key.lower() not in map(str.lower, entries):
            raise Unsupported(f"the entry {key} in the section {section} of the chip's platform file is not simulated")
        return str(entries.get(key, ""))


def _entries(soc: Soc, figures: dict[str, int]) -> dict[str, dict[str, object]]:
    pairs = {section: [pair.split("=") for pair in text.split()] for section, text in _SIZES.items()}
    entries: dict[str, dict[str, object]] = {name: {k: figures[v] for k, v in each} for name, each in pairs.items()}
    family = "Ascend950" if soc.arch is not A2 else "Ascend910_93" if "_93" in soc.name else "Ascend910B"
    entries["version"] |= {"SoC_version": soc.name, "Short_SoC_version": family}
    entries["SoCInfo"] |= {"core_type_list": "CubeCore,VectorCore", "cube_vector_combine": "split"}
    entries["AICoreSpec"] |= {"cube_freq": soc.clock_mhz, "ubblock_size": BLOCK_BYTES}
    entries["AICoreintrinsicDtypeMap"] = dict(_A2_INSTRUCTIONS) if soc.arch is A2 else {}
    return entries
