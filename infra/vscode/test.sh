#!/bin/sh
# Builds the extension and types into it, in code-server under headless Chromium. Arguments go to pytest.
# It needs `chromium` on PATH (or CHROMIUM), and code-server, which it installs from conda-forge if there is none.
set -eu
cd "$(dirname "$0")"

if ! command -v code-server >/dev/null; then
    prefix="${XDG_CACHE_HOME:-$HOME/.cache}/stenocode-dev/code-server"
    [ -x "$prefix/bin/code-server" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge code-server
    CODE_SERVER="$prefix/bin/code-server"
fi
npm ci
npm run package
cd ../..
CODE_SERVER="${CODE_SERVER:-$(command -v code-server)}" exec "${PYTHON:-.venv/bin/python}" -m pytest tests/server/test_vscode.py "$@"
