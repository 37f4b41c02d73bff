"""`ascendrun stft` on the files that people have, and on those that it must refuse."""

import re
import resource
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ascendrun.host.io.inputs import load_inputs
from ascendrun.host.settings import Settings
from ascendrun.ops.stft import OPERATOR, plot

SAMPLE_FOLDER = Path(__file__).parents[2] / "input"
SMALL = "stft --blocks 1 --nfft 8 --hop 4"
PCM, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)


def wav(samples, bits=16, channels=1, code=PCM, extensible=False, extra=b"", size=None):
    align = channels * bits // 8
    layout = struct.pack("<HHIIHH", EXTENSIBLE if extensible else code, channels, 8000, 8000 * align, align, bits)
    if extensible:
        layout += struct.pack("<HHIH", 22, bits, 0, code) + bytes.fromhex("000000001000800000aa00389b71")
    return chunk(b"RIFF", b"WAVE" + chunk(b"fmt ", layout) + extra + chunk(b"data", samples, size) + extra)


def read(name, **attributes):
    return load_inputs(OPERATOR, Settings(attributes={"nfft": 2, **attributes}), Path(name))


@pytest.mark.parametrize("extensible", [False, True])
@pytest.mark.parametrize("bits", [8, 16, 24, 32])
def test_integer_wavs_are_scaled_to_below_one(workdir, bits, extensible):
    full = 1 << bits - 1
    codes = [-full, full - 1, 0, full // 2, -1, -full // 4]
    data = b"".join(((code + full * (bits == 8)) % (2 * full)).to_bytes(bits // 8, "little") for code in codes)
    Path("a.wav").write_bytes(wav(data, bits, 2, extensible=extensible, extra=chunk(b"note", b"odd")))
    assert read("a.wav").arrays[0].tolist() == [[-1, 0, -1 / full], [1 - max(1 / full, 2**-24), 0.5, -0.25]]


def test_float_wavs_keep_their_values(workdir):
    Path("声音 [1].WAV").write_bytes(wav(struct.pack("<3f", 0.25, -3, 1), 32, code=FLOAT))
    assert read("声音 [1].WAV").arrays[0].tolist() == [0.25, -3, 1]


@pytest.mark.parametrize("kind", [{"format": "FLAC"}, {"format": "RF64"}, {"endian": "BIG"}])
def test_other_containers_are_read_whole_or_refused(cli, kind):
    name = "a.flac" if kind.get("format") == "FLAC" else "a.wav"
    codes = np.random.default_rng(0).integers(-32768, 32768, (9000, 3), np.int16)
    soundfile.write(name, codes, 44100, "PCM_16", **kind)
    assert np.array_equal(read(name).arrays[0], codes.T / 32768)
    Path(name).write_bytes(Path(name).read_bytes()[:30000])
    assert "cut short" in cli(SMALL, name, code=2).stderr


# What ffmpeg, sox and espeak, arecord, GStreamer and Python's wave declare when they cannot seek back.
@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFF000, 0x80000000, 0x7FFF0000, 0])
def test_a_wav_written_to_a_pipe_is_read_unless_it_ends_within_a_sample(cli, size):
    whole = wav(struct.pack("<6h", 1, -2, 3, -4, 16384, 0), channels=2, size=size)
    whole = whole[:4] + struct.pack("<I", min(size + 36, 0xFFFFFFFF)) + whole[8:]
    Path("a.wav").write_bytes(whole)
    assert (read("a.wav").arrays[0] * 32768).tolist() == [[1, 3, 16384], [-2, -4, 0]]
    Path("a.wav").write_bytes(whole[:-2])
    assert "cut short" in cli(SMALL, "a.wav", code=2).stderr


def test_the_chunks_after_an_empty_wav_are_not_its_samples(cli):
    Path("a.wav").write_bytes(wav(b"", extra=chunk(b"note", bytes(64))))
    assert "0 samples" in cli(SMALL, "a.wav", code=2).stderr


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_audio_may_come_through_a_pipe(process, name):
    process(f"{SMALL} -o y.npy", name, input=wav(struct.pack("<8h", *[16384] * 8), size=0xFFFFFFFF))
    assert np.load("y.npy")[0, 0].tolist() == [[4, 0]]
    assert b"nothing came through" in process(SMALL, name, input=b"", code=2).stderr


@pytest.mark.parametrize("name", ["a.aiff", "a.au", "a.caf", "a.w64", "a.nist", "a.voc", "a.ogg", "a.mp3"])
def test_other_formats_are_read_whole_or_refused(cli, name):
    if Path(name).suffix[1:].upper() not in soundfile.available_formats():
        pytest.skip("this libsndfile lacks the format")
    tone = 0.5 * np.sin(np.arange(80000) * 0.1)
    soundfile.write(name, tone, 16000)
    assert np.abs(read(name).arrays[0] - tone)[1000:-1000].max() < (0.1 if name in ("a.ogg", "a.mp3") else 1e-4)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 7 // 8])
    assert re.search("cut short|damaged", cli(SMALL, name, code=2).stderr)


def test_an_mp3_is_never_read_in_part(cli):
    if "MP3" not in soundfile.available_formats():
        pytest.skip("this libsndfile lacks the format")
    soundfile.write("a.mp3", np.random.default_rng(0).uniform(-0.5, 0.5, 32000), 16000)
    whole = Path("a.mp3").read_bytes()
    Path("a.mp3").write_bytes(whole + b"TAG".ljust(128))
    assert read("a.mp3").arrays[0].shape == (32000,)
    Path("a.mp3").write_bytes(2 * whole)
    assert "stops before its end" in cli(SMALL, "a.mp3", code=2).stderr


def test_a_folder_gives_another_format_only_for_want_of_the_usual_ones(workdir):
    soundfile.write("input_signal.aiff", np.full(4, 0.5), 8000)
    Path("input_signal.txt").write_text("its transcript")
    assert read(".").arrays[0].tolist() == [0.5] * 4
    Path("x.bin").write_bytes(wav(struct.pack("<2h", 8192, 8192)))  # and a WAV is one under any name
    assert read(".").arrays[0].tolist() == [0.25] * 2


@pytest.mark.parametrize(("samples", "message"), [(8 * 3600 * 16000, "cut short"), (0, "gives no length")])
def test_a_flac_header_with_a_wrong_length_is_refused(cli, samples, message):
    soundfile.write("a.flac", np.ones(99, np.int16), 16000)
    data = Path("a.flac").read_bytes()
    Path("a.flac").write_bytes(data[:22] + samples.to_bytes(4, "big") + data[26:])
    assert message in cli(SMALL, "a.flac", code=2).stderr


def test_the_shipped_signal_runs_and_the_summary_says_how(cli):
    said = cli("stft --nfft 400 --hop 160 --blocks 2 --verify --strict", SAMPLE_FOLDER).stdout
    assert "no window, not centred; output [batch 1, bins 201, frames 98, real and imaginary]" in said
    magnitudes = np.abs(np.fromfile("output/output.bin", np.complex64).reshape(201, 98))
    assert magnitudes.mean(axis=1).argmax() == 440 * 400 // 16000  # its steady tone


def test_batch_splits_a_raw_file_and_a_window_may_be_one(cli):
    np.repeat(np.float32([1, 2]), 8).tofile("x.bin")
    np.float32([1, 2]).tofile("w.bin")
    assert "custom window of 2" in cli(f"{SMALL} . --batch 2 --window w.bin -o y.npy").stdout
    assert np.load("y.npy")[:, 0].tolist() == [[[3, 0]], [[6, 0]]]


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.zeros(7), "", "7 samples, which is shorter than --nfft 8"),
        (np.zeros(0), "", "0 samples, which is shorter than --nfft 8"),
        (np.zeros(4), "--center", "--center reflects 4"),
        (np.zeros(100), "--batch 3", "100 samples, which --batch 3 does not divide"),
        (np.zeros((2, 9)), "--batch 3", "--batch says 3, but x.npy holds 2 signals"),
        (np.zeros((0, 9)), "", "holds no signal"),
        (np.zeros((2, 2, 9)), "", "expected [samples] or [batch, samples]"),
        (np.r_[np.zeros(12), np.nan, np.zeros(7)], "--batch 2", "sample 2 of signal 1 is nan"),
        (np.r_[np.zeros(12), -np.inf], "", "sample 12 of signal 0 is -inf"),
        (np.zeros(9), "--nfft 4097", "--nfft must be at most 4096"),
        (np.zeros(9), "--nfft 1", "--nfft must be at least 2"),
        (np.zeros(9), "--blocks 65535", "stft takes 1 to 128 blocks"),
        (np.zeros(9), "--hop 0", "--hop must be at least 1"),
        (np.zeros(9), "--win-length 9", "the window has 9 samples"),
        (np.zeros(8), "--window x.npy --win-length 4", "--win-length says 4, but the --window file has 8"),
        (np.full(8, np.nan), "--window x.npy", "the --window file has a sample that is not finite"),
        (np.zeros(140000), "--nfft 4096 --hop 1", "the limit is 2147483648"),
        (np.zeros(9), "--plot a.txt", "must end in one of .png"),
    ],
)
def test_bad_signals_and_options_are_refused(cli, samples, options, message):
    np.save("x.npy", samples.astype(np.float32))
    assert message in cli(f"{SMALL} x.npy {options}", code=2).stderr
    assert not Path("output").exists()


@pytest.mark.parametrize("content", [b"", b"just some text\n" * 9, wav(bytes(64))[:30], b"fLaC" + bytes(99)])
def test_a_file_that_is_not_audio_is_refused(cli, content):
    Path("a.wav").write_bytes(content)
    assert "a.wav: not audio that soundfile reads" in cli(SMALL, "a.wav", code=2).stderr


def test_raw_files_declared_as_another_type_are_not_read(cli):
    Path("input_x.bin").write_bytes(bytes(64))
    Path("input_tiling.bin").write_bytes(struct.pack("<II", 32, 0))
    assert "input_tiling.bin says bf16, but stft takes only fp32" in cli(SMALL, ".", code=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space, and sparse files")
@pytest.mark.parametrize(("is_sparse", "message"), [(False, b"but 64 follow"), (True, b"Raise --hop")])
def test_hours_of_audio_are_refused_before_they_are_decoded(process, is_sparse, message):
    size = 2**30 - 2**20
    with open("a.wav", "wb") as file:
        file.write(wav(bytes(64), size=size))
        if is_sparse:
            file.truncate(44 + size)
    result = process(
        "stft a.wav",
        code=2,
        env={"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2_048_000_000,) * 2),
    )
    assert message in result.stderr


def test_plot_writes_a_picture_even_of_silence(cli):
    pytest.importorskip("matplotlib")
    np.save("x.npy", np.zeros(8, np.float32))
    cli(f"{SMALL} x.npy --plot a.png")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("twosided", "loud_bin", "hertz"), [(False, 3, 3000), (True, 6, -2000)])
def test_the_plot_puts_a_value_at_its_time_and_frequency(workdir, twosided, loud_bin, hertz):
    pytest.importorskip("matplotlib")
    Path("a.wav").write_bytes(wav(bytes(2 * 8000)))
    plan = read("a.wav", nfft=8, hop=2, twosided=twosided).plan
    output = np.full(plan.case.outputs[0].shape, 0.1 / np.sqrt(2), np.float32)
    output[0, loud_bin, 1001] = (6, 8)
    axes = plot.draw(plan.case, output).axes[0]
    levels, (left, right, bottom, top) = axes.images[0].get_array(), axes.images[0].get_extent()
    row, column = np.unravel_index(levels.argmax(), levels.shape)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Time (s)", "Frequency (Hz)")
    assert (levels.max(), levels.min()) == pytest.approx((0, -40), abs=1e-4)
    assert bottom + (row + 0.5) / levels.shape[0] * (top - bottom) == pytest.approx(hertz)
    assert left + (column + 0.5) / levels.shape[1] * (right - left) == pytest.approx((1001 * 2 + 4) / 8000, abs=1e-3)


def test_plot_without_matplotlib_is_refused_before_the_run(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "extra [plot]" in cli(f"{SMALL} --plot a.png", SAMPLE_FOLDER, code=2).stderr
