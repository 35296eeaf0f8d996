#!/bin/sh
# Prints a folder that holds Neovim 0.12 or newer, installing one from conda-forge if there is none:
#   export PATH="$(infra/neovim/provide.sh):$PATH"
set -eu

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/stenocode-dev/neovim"

is_recent() {
    "$1" --clean --headless -c 'if has("nvim-0.12") | quit | else | cquit | endif' </dev/null >/dev/null 2>&1
}

if is_recent nvim; then
    dirname "$(command -v nvim)"
    exit
fi
if ! is_recent "$prefix/bin/nvim"; then
    if ! command -v micromamba >/dev/null; then
        echo "Neovim 0.12 is missing; install it, or install micromamba so that this script can." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge 'nvim=0.12' >&2
fi
# A folder of its own, so that the environment's other programs do not come before the user's.
mkdir -p "$prefix/only"
ln -sf "$prefix/bin/nvim" "$prefix/only/nvim"
echo "$prefix/only"
