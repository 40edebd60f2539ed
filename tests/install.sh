#!/usr/bin/env bash
# Installs the committed source as users do, and runs it from another folder: the core alone, then with the
# `ros` extra from a wheel and from a git URL.
set -euo pipefail
MOST_MB=1200
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache

pip() { "$1/bin/pip" "${@:2}" >pip.log 2>&1 || { tail -30 pip.log; exit 1; }; }
trace() { "$1/bin/hushfleet" run warehouse --set agents=8 --set steps=200 "${@:2}" | grep trace_sha256; }

"${PYTHON:-python3.14}" -m venv from-wheel
pip from-wheel wheel --no-deps "git+file://$repository"
wheel=$(echo "$scratch"/hushfleet-*.whl)
mkdir tools # all that the core's install and run may use: no compiler
ln -s "$(command -v grep)" "$(command -v tail)" tools
PATH=$scratch/tools pip from-wheel install "$wheel"
expected=$(PATH=$scratch/tools trace from-wheel --no-ros)
pip from-wheel install "$wheel[ros]"
[ "$(trace from-wheel)" = "$expected" ]

"${PYTHON:-python3.14}" -m venv from-git
pip from-git install "hushfleet[ros] @ git+file://$repository"
[ "$(trace from-git --out run)" = "$expected" ]
from-git/bin/hushfleet report run --csv tables --out page.html >/dev/null
from-git/bin/hushfleet report run --parquet frames 2>refusal.txt || true
grep -q 'needs pyarrow, from the `learn` extra' refusal.txt
megabytes=$(du -s --block-size=1MB from-git | cut -f1)
echo "All three installs gave $expected. With the ros extra, the environment takes $megabytes MB."
[ "$megabytes" -lt $MOST_MB ]
