#!/usr/bin/env bash
# Installs the committed source as users do, and runs it from another folder: the core alone, then with the
# `ros` extra from a wheel and from a git URL.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

pip() { "$1/bin/pip" "${@:2}" >pip.log 2>&1 || { tail -30 pip.log; exit 1; }; }
install() { pip "$1" install -c "$repository/constraints.txt" "$2"; }
trace() { "$1/bin/hushfleet" run taxi --set steps=600 "${@:2}" | grep trace_sha256; }

"${PYTHON:-python3}" -m venv from-wheel
pip from-wheel wheel --no-deps "git+file://$repository"
wheel=$(echo "$scratch"/hushfleet-*.whl)
mkdir tools # all that the core's install and run may use: no compiler
ln -s "$(command -v grep)" "$(command -v tail)" tools
PATH=$scratch/tools install from-wheel "$wheel"
expected=$(PATH=$scratch/tools trace from-wheel --no-ros)
install from-wheel "$wheel[ros]"
[ "$(trace from-wheel)" = "$expected" ]

"${PYTHON:-python3}" -m venv from-git
install from-git "hushfleet[ros] @ git+file://localhost$repository"  # older pips need the host
[ "$(trace from-git)" = "$expected" ]
echo "All three installs gave $expected"
