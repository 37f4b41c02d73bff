"""What the program of this name computes, in memory: `python programs.py NAME`."""

import sys

import numpy as np

rng = np.random.default_rng(1)


def filled(shape: int | tuple[int, int], dtype: type) -> np.ndarray:
    return np.resize((rng.random(8191) * 4 - 2).astype(dtype), shape)


def add() -> np.ndarray:
    x = filled(1 << 24, np.float32)
    return x + x.copy()


def rmsnorm() -> np.ndarray:
    x, gamma = filled((4096, 4096), np.float16).astype(np.float32), filled(4096, np.float16).astype(np.float32)
    return (x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-6) * gamma).astype(np.float16)


def softmax() -> np.ndarray:
    x = filled((4096, 4096), np.float16).astype(np.float32)
    powers = np.exp(x - x.max(1, keepdims=True))
    return (powers / powers.sum(1, keepdims=True)).astype(np.float16)


def ragged() -> np.ndarray:
    x = filled((4096, 4096), np.float32)
    y = x.copy()
    for number in range(4096):
        row = x[number, : 1 + number * 2731 % 4096]
        powers = np.exp(row - row.max())
        y[number, : len(row)] = powers / powers.sum()
    return y


def cumsum() -> np.ndarray:
    return filled((512, 2048), np.int32).cumsum(1, dtype=np.int32)


def scatter() -> np.ndarray:
    x = filled(1 << 17, np.float32)
    y = np.empty_like(x)
    y[rng.permutation(len(x))] = x[rng.integers(0, len(x), len(x))]
    return y


def embedding() -> np.ndarray:
    return filled((32000, 256), np.float16)[rng.integers(0, 32000, 65536)]


def offsets() -> np.ndarray:
    return filled((32768, 32), np.float32) * filled((32768, 1), np.float32) + 0.5


def matmul() -> np.ndarray:
    a, b = (filled((1024, 1024), np.float16).astype(np.float32) for _ in "ab")
    return a @ b


def transpose() -> np.ndarray:
    return filled((4096, 4096), np.float32).T.copy()


globals()[sys.argv[1]]()
