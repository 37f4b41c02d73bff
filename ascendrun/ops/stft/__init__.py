"""The short-time Fourier transform, as a matrix product on cube and vector cores together."""

from ascendrun import lang as asc
from ascendrun.ops import Attribute, Declaration, Export, Input, Kernel, Operator, Sweep, uniform
from ascendrun.ops.add import declaration
from ascendrun.ops.stft import kernel, launches, plot, problem
from ascendrun.ops.stft.audio import read_audio
from ascendrun.ops.stft.dft_matrix import prepare
from ascendrun.ops.stft.golden import golden, tolerance
from ascendrun.ops.stft.tiling import TILE_FRAMES, StftTiling


def _declared(data: bytes) -> tuple[asc.DataType, None] | None:
    """Add's struct gives the type of the folder's raw files. STFT's own names none."""
    return None if len(data) == StftTiling.size() else (declaration.parse(data)[0], None)


OPERATOR = Operator(
    name="stft",
    help="Take the short-time Fourier transform of audio or raw signals, as float32 [batch, bins, frames, 2].",
    example="--nfft 400 --hop 160 --window hann --plot output/spectrogram.png",
    inputs=(
        Input(
            "signal",
            files=("input_signal", "input_x", "x"),
            generate=uniform(-1, 1),
            readers=dict.fromkeys((".wav", ".flac", "*"), read_audio),
        ),
    ),
    attributes=(
        Attribute("nfft", 400, "Samples in a frame.", minimum=2, maximum=problem.MAX_NFFT, samples=(7, 401, 1024)),
        Attribute(
            "hop", 160, "Samples from one frame to the next.", minimum=1, maximum=problem.MAX_HOP, samples=(13, 512)
        ),
        Attribute("batch", None, "Split a flat input into this many signals.  [default: 1]", kind=int, minimum=1),
        Attribute("window", "none", "Periodic, or float32 weights.", choices=tuple(problem.WINDOWS), or_tensor=True),
        Attribute("win_length", None, "Samples in the window, if fewer than --nfft.", kind=int, minimum=1),
        Attribute("center", False, "Pad each signal with its reflection, nfft / 2 at each end."),
        Attribute("normalized", False, "Divide by the square root of nfft."),
        Attribute("twosided", False, "Keep all nfft bins, not only nfft / 2 + 1."),
    ),
    kernels=(
        Kernel(
            kernel.stft,
            launches.launches,
            cores=lambda soc: soc.cube_cores,
            describe=launches.describe,
            replay=launches.replay,
        ),
    ),
    output=problem.output,
    prepare=prepare,
    golden=golden,
    tolerance=tolerance,
    declaration=Declaration(declaration.FILE, _declared, raw_only=True),
    summary=problem.summary,
    # Only the cube of A2 chips is simulated.
    sweep=Sweep(rank=2, problem=problem.of_frames, tile=TILE_FRAMES, max_size=1024, socs=("910B1", "910B4")),
    exports=(Export("plot", plot.render, "Draw the spectrogram in dB.", "FILE.png", plot.check),),
)
