# Copy to .github/workflows/. It expects a checkout of ascendrun as the submodule third_party/ascendrun,
# and your operators under ops/.
name: kernels
on: [push, pull_request]

jobs:
  sweep:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install ./third_party/ascendrun
      - run: third_party/ascendrun/examples/ci/sweep.sh ops/*/
        env:
          SHARD: ${{ matrix.shard }}/2
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: sweep-${{ matrix.shard }}
          path: reports/
