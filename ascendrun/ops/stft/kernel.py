"""The STFT kernel. Vector cores frame a signal, a cube core multiplies, and vector cores interleave the result.

A block is one cube core and two vector cores. They take turns by flags, and the vector cores frame just one
signal ahead, so no flag's counter passes 2.
"""

from ascendrun import lang as asc
from ascendrun.ops.stft.framing import Framing
from ascendrun.ops.stft.interleave import Interleave
from ascendrun.ops.stft.launches import Excerpt
from ascendrun.ops.stft.product import Product
from ascendrun.ops.stft.tiling import PARTS, BlockWork, StftTiling, frame_area_bytes, work_of

FRAMED, MULTIPLIED = 3, 1  # flag ids
CUBE_AND_VECTORS = 2  # the flag mode


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def stft(
    x: asc.GlobalAddress,
    plan: asc.GlobalAddress,
    y: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: StftTiling,
    excerpt: Excerpt,
) -> None:
    work = work_of(tiling, asc.get_block_idx() // asc.get_task_ratio())
    if not work.bins:
        return
    areas = WorkAreas(workspace, tiling, work)
    if asc.is_cube_core():
        run_cube(tensor_at(plan), areas, tiling, work)
    else:
        run_vector(tensor_at(x), tensor_at(y), areas, tiling, work, excerpt)


def tensor_at(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address.view(asc.float32))
    return tensor


class WorkAreas:
    """A block's places in the workspace, for each of its signals."""

    def __init__(self, address: asc.GlobalAddress, tiling: StftTiling, work: BlockWork) -> None:
        self.tiling, self.work = tiling, work
        self.frame_area, self.product_area = tensor_at(address), tensor_at(address + frame_area_bytes(tiling))

    def frames(self, signal: int) -> asc.GlobalTensor:
        copy = self.work.first_copy + signal - self.work.signals.start
        return self.frame_area[copy * self.tiling.frame_count * self.tiling.nfft :]

    def products(self, signal: int, first_bin: int) -> asc.GlobalTensor:
        return self.product_area[(signal * self.tiling.matmul_m + first_bin) * PARTS * self.tiling.frame_count :]


def run_cube(plan: asc.GlobalTensor, areas: WorkAreas, tiling: StftTiling, work: BlockWork) -> None:
    own_rows = plan[work.bins.start * PARTS * tiling.nfft :]
    product = Product(asc.TPipe(), own_rows, PARTS * len(work.bins), tiling)
    for signal in work.signals:
        asc.cross_core_wait_flag(FRAMED)
        product.run(areas.products(signal, work.bins.start), areas.frames(signal))
        asc.cross_core_set_flag(MULTIPLIED, CUBE_AND_VECTORS, asc.PipeID.PIPE_FIX)


def run_vector(
    x: asc.GlobalTensor, y: asc.GlobalTensor, areas: WorkAreas, tiling: StftTiling, work: BlockWork, excerpt: Excerpt
) -> None:
    is_odd = asc.get_sub_block_idx() == 1
    bins = work.bins[work.even_bins :] if is_odd else work.bins[: work.even_bins]
    pipe = asc.TPipe()
    framing = Framing(pipe, tiling, is_odd)
    interleave = Interleave(pipe, tiling, excerpt.whole.frames)

    def frame(signal: int) -> None:
        framing.run(areas.frames(signal), x[excerpt.first_sample(signal) :])
        asc.cross_core_set_flag(FRAMED, CUBE_AND_VECTORS, asc.PipeID.PIPE_MTE3)

    frame(work.signals.start)
    for signal in work.signals:
        if signal + 1 in work.signals:
            frame(signal + 1)
        asc.cross_core_wait_flag(MULTIPLIED)
        interleave.run(y[excerpt.first_output(signal, bins.start) :], areas.products(signal, bins.start), len(bins))
