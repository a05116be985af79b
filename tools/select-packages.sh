#!/bin/sh
# Prints environment.yml for one platform: select-packages.sh OS MACHINE CUDA, as in `Linux x86_64 13`.
set -eu
case $1 in
Darwin) tags=osx ;;
Linux)
    tags=linux
    [ "$2" != x86_64 ] || tags="$tags linux-64"
    case $3 in
    12 | 13) tags="$tags cuda$3-compiler cublas" ;;
    *) tags="$tags cuda13-compiler" ;;
    esac
    ;;
*)
    echo "matmark runs on Linux and macOS, not on $1. On Windows, use WSL." >&2
    exit 1
    ;;
esac
tags="$tags $2"

awk -v tags=" $tags " '
    match($0, /  # \[[a-z0-9_-]+\]$/) {
        if (!index(tags, " " substr($0, RSTART + 5, RLENGTH - 6) " ")) next
        $0 = substr($0, 1, RSTART - 1)
        sub(/# - /, "- ")
    }
    { print }
' "$(dirname "$0")/../environment.yml"
