#!/usr/bin/env bash
# Prints the path of the interpreter to use: $PYTHON if it is set, else the version in
# .python-version if it is installed, else any Python 3.14 or later.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if [ -n "${PYTHON:-}" ]; then
    candidates=("$PYTHON")
    message="PYTHON=$PYTHON is not Python 3.14 or later."
else
    candidates=("python$(tr -d '[:space:]' <"$root/.python-version")" python3 python)
    candidates+=($(compgen -c python3. | grep -x 'python3\.[0-9]*' || true))
    message="pwdist needs Python 3.14 or later, and PATH has none: install one, or set PYTHON."
fi

program='import sys; sys.exit(1) if sys.version_info < (3, 14) else sys.stdout.write(sys.executable)'
for candidate in "${candidates[@]}"; do
    # A pyenv shim resolves by the working directory: in $root to .python-version, in / to the global version.
    for directory in . "$root" /; do
        if (cd "$directory" && "$candidate" -c "$program") 2>/dev/null; then
            exit
        fi
    done
done
echo "$message" >&2
exit 1
