#!/bin/sh
# Usage: sweep.sh OPERATOR...
# Sweeps every operator, leaves a JUnit report for each, and exits with the status of the last that failed.
# REPORTS names the reports' folder, SHARD a part such as 2/4, and CASES how many cases to run.
set -u
[ $# -gt 0 ] || { echo "usage: $0 OPERATOR..." >&2; exit 2; }
status=0
for operator in "$@"; do
    ascendrun sweep "$operator" --strict --shard "${SHARD:-1/1}" ${CASES:+--cases "$CASES"} \
        --junit "${REPORTS:-reports}/$(basename "$operator").xml" || status=$?
done
exit "$status"
