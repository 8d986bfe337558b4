#!/usr/bin/env bash
# Downloads into DIR the engines that the test images hold.
# usage: install.sh DIR
set -euo pipefail

support=$(dirname "$0")/..
pids=()
bash "$support/chdb/install.sh" "$1" & pids+=($!)
bash "$support/node/debian.sh" "$1/clickhouse-18.16" clickhouse-server clickhouse-client & pids+=($!)
bash "$support/fakekeeper/install.sh" "$1" & pids+=($!)
for pid in "${pids[@]}"; do wait "$pid"; done
