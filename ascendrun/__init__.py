"""Run and check Ascend C kernels on a simulated multi-core device."""

__version__ = "0.1.0"
