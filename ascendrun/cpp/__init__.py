"""Ascend C sources on the simulated device: headers, the compile step and the bridge. Spelling only.

`build` turns sources into a shared object. `program` loads one and calls its `main` or launches its kernels.
"""
