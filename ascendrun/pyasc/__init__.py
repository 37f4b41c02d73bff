"""Code written for Huawei's pyasc, run unchanged. `importer` makes `import asc` resolve to these modules."""
