"""Celu on the device, against a model that takes the float32 steps one at a time."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from ascendrun import dtypes
from ascendrun.errors import BadInput
from ascendrun.host.plan import plan_for_arrays
from ascendrun.host.reference import compare_with_reference, compute_goldens
from ascendrun.host.settings import Settings
from ascendrun.ops.celu import OPERATOR, tiling

VECTORS = json.loads((Path(__file__).parents[1] / "data/celu_tilings.json").read_text())["vectors"]
F32 = np.float32


def ties_away(values, dtype):
    """The nearest of the type's values, found by search. Infinity stands one step above the largest."""
    infinity = int(np.array(np.inf, dtype).view(np.uint16))
    ladder = np.arange(infinity + 1, dtype=np.uint16).view(dtype).astype(np.float64)
    ladder[-1] = 2 * ladder[-2] - ladder[-3]
    bits = np.searchsorted((ladder[:-1] + ladder[1:]) / 2, np.abs(values.astype(np.float64)), "right")
    narrowed = (bits | np.signbit(values) << 15).astype(np.uint16).view(dtype)
    narrowed[np.isnan(values)] = np.nan
    return narrowed


def model(x, alpha1=1.0, alpha2=1.0, alpha3=1.0):
    with np.errstate(all="ignore"):
        v = x + F32(0) if x.dtype == F32 else x.astype(F32)
        exponent = np.minimum(v / F32(alpha2), F32(87))
        negative = (np.array([math.exp(each) for each in exponent.tolist()], F32) + F32(-1)) * F32(alpha1)
        out = np.where(v >= 0, v * F32(alpha3), negative)
        return out + F32(0) if x.dtype == F32 else ties_away(out, x.dtype)


def assert_same_bits(actual, expected):
    is_nan = np.isnan(expected.astype(F32))
    assert actual.dtype == expected.dtype
    assert np.array_equal(np.isnan(actual.astype(F32)), is_nan)
    assert actual[~is_nan].tobytes() == expected[~is_nan].tobytes()


@pytest.mark.filterwarnings("ignore:invalid value")  # signalling NaNs are among the inputs
@pytest.mark.parametrize("name", ["fp16", "bf16"])
@pytest.mark.parametrize("alphas", [{}, {"alpha1": -0.7, "alpha2": 3.0, "alpha3": 1.5}])
def test_every_two_byte_input(run_silently, name, alphas):
    x = np.arange(65536, dtype=np.uint16).view(dtypes.by_name(name).numpy)
    expected = model(x, **alphas)
    assert_same_bits(run_silently(OPERATOR, x, blocks=3, **alphas), expected)
    assert_same_bits(compute_goldens(plan_for_arrays(OPERATOR, Settings(attributes=alphas), [x]), [x])[0], expected)


@pytest.mark.parametrize(
    ("size", "soc", "blocks"),
    [(0, "910B1", None), (1, "910B1", None), (49, "910B1", None), (1001, "950", 7), (3 * 7008 + 1, "910B3", 1)],
)
def test_fp32_bit_patterns_at_awkward_sizes(run_silently, size, soc, blocks):
    x = np.random.default_rng(size).integers(0, 2**32, size, np.uint32).view(F32)
    x[::2] = np.linspace(-9, 2, len(x[::2]))
    alphas = {"alpha1": 0.3, "alpha2": 0.7, "alpha3": -2.0}
    assert_same_bits(run_silently(OPERATOR, x, soc=soc, blocks=blocks, **alphas), model(x, **alphas))


def test_special_values(run_silently):
    x = [np.nan, np.inf, -np.inf, -0.0, -1e-8]
    assert_same_bits(run_silently(OPERATOR, np.array(x, F32)), np.array([np.nan, np.inf, -1, 0.0, 0.0], F32))
    assert_same_bits(run_silently(OPERATOR, np.float16([-0.0])), np.float16([-0.0]))


def test_a_tie_goes_away_from_zero(run_silently):
    assert run_silently(OPERATOR, np.float16([[1.787109375]]), alpha3=1.5).tolist() == [[2.681640625]]


def test_verify_allows_the_cancellation_near_zero_and_no_more():
    x = np.array([-1e-8, -3e-4, 1.0], F32)
    plan, exact = plan_for_arrays(OPERATOR, Settings(), [x]), np.append(np.expm1(x[:2]), F32(1))
    assert compare_with_reference(plan, [x], [exact])["output"].passed
    assert compare_with_reference(plan, [x], [exact + F32(1e-6)])["output"].mismatches == 3


@pytest.mark.parametrize("vector", VECTORS)
def test_tiling_equals_the_vendors(vector):
    total, dtype, *alphas, cores, ub_bytes = vector["params"].values()
    arguments = (total, dtypes.by_name(dtype), alphas, cores, ub_bytes)
    if vector.get("rejected"):
        with pytest.raises(BadInput, match=r"alpha2|too small"):
            tiling.make_tiling(*arguments)
    else:
        blocks, struct, *_ = tiling.launch_of(tiling.make_tiling(*arguments))
        assert (blocks, struct.to_dict(), struct.pack().hex()) == (vector["blocks"], vector["tiling"], vector["hex"])


@pytest.mark.parametrize("option", ["2 0", "2 -1", "2 nan", "2 1e-50", "1 inf", "3 1e39"])
def test_bad_alphas_are_refused(cli, option):
    np.save("x.npy", np.zeros(0, F32))
    assert f"--alpha{option[0]} must be" in cli(f"celu x.npy --alpha{option}", code=2).stderr


def test_gen_declares_the_type(cli, cli_json):
    cli("gen celu . --shape 3,50 --dtype fp16")
    reply = cli_json("celu --blocks 2 --golden output/golden.bin")
    assert (reply["output"]["dtype"], reply["verify"]["max_error"]) == ("fp16", 0)


def test_a_saved_tiling_replays_only_its_own_problem(cli, cli_json):
    cli("gen celu . --shape 100 --dtype fp16")
    cli("tiling celu --shape 100 --dtype fp16 --blocks 3 --alpha1 2 --save input/input_tiling.bin")
    replay = "celu --tiling input/input_tiling.bin --verify"
    assert "carries no element type" in cli(replay, code=2).stderr
    assert "alpha1 is 2.0, but --alpha1 is 1" in cli(replay, "--dtype", "fp16", code=2).stderr
    assert "totalNum is 100, but the data has 50" in cli(replay, "--dtype", "fp32", code=2).stderr
    assert cli_json(replay, "--dtype", "fp16", "--alpha1", 2)["blocks"] == 3
