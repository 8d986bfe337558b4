#!/usr/bin/env bash
# Runs the fleet's benchmarks on the binaries of make build. Arguments go to the suite.
# It has a network namespace of its own, so that the reconciler's look-ups reach no DNS server.
# The label large is left out unless a later filter asks for it: its control plane alone takes over 12 GB.
set -euo pipefail
cd "$(dirname "$0")/../.."

go test -c -vet off -tags bench -o .local/bench/bench.test ./test/bench
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - \
  .local/bench/bench.test --ginkgo.v --ginkgo.silence-skips --ginkgo.fail-on-empty --ginkgo.timeout 3h \
  '--ginkgo.label-filter=!large' "$@"
