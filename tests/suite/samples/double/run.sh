#!/bin/bash
HERE=$(cd "$(dirname "$0")" && pwd)
cd $HERE
RUN_MODE="$1"
cmake -B build \
    -DRUN_MODE=${RUN_MODE}
cmake --build build -j
cp build/double_main ./
mkdir -p input output
python3 scripts/gen_data.py
./double_main 2>&1 | tee run.log
python3 $HERE/scripts/verify_result.py output/output_z.bin output/golden.bin
