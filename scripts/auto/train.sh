#!/bin/sh
# Measures the sweeps in this folder, trains on them, and replaces the models of `solve --solver auto`.
# DIR keeps the farm, bundles and reports, so that a second run measures only what has changed.
# Further arguments go to `solverfarm run`. Afterwards, run bench/auto.
set -eu
[ $# -ge 1 ] || { echo "usage: $0 DIR [RUN_FLAG...]" >&2; exit 2; }
mkdir -p "$1"
work=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/../.."

go build -o "$work/" ./cmd/solverfarm ./scripts/auto/finish
for problem in maxflow mincost; do
	"$work/solverfarm" run "scripts/auto/$problem.toml" --farm "$work/.solverfarm" --out "$work/$problem.bundle" "$@"
	"$work/solverfarm" train "$work/$problem.bundle" --small --out "$work/$problem.selector"
	"$work/finish" -caution 0.5 "$work/$problem.selector" >"$work/$problem.model"
	cp "$work/$problem.model" solve/models/
done
