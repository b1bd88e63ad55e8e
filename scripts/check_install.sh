#!/usr/bin/env bash
# Installs the project as users do, outside the checkout, and runs a job from the installation:
# the main job from pwdist, and a Django sign-up from pwdist-slim. PYTHON selects the interpreter.
#   scripts/check_install.sh full-wheel full-sdist full-git slim-wheel slim-sdist slim-git
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=$("$root/scripts/find_python.sh")
temporary_directory=$(mktemp -d)
trap 'chmod -R u+w "$temporary_directory"; rm -rf "$temporary_directory"' EXIT
export PWDIST_BUILD_CACHE=${PWDIST_BUILD_CACHE:-$temporary_directory/built}

# The installation is read-only. Root obeys file modes only without its capabilities.
unprivileged=(env)
if [ "$(id -u)" = 0 ]; then
    unprivileged=(setpriv --bounding-set=-all --inh-caps=-all env)
fi

for check in "${@:-}"; do
    case $check in
        full-wheel | full-sdist | full-git)
            distribution=pwdist subdirectory=. job=main_job.py host_requirements=() ;;
        slim-wheel | slim-sdist | slim-git)
            distribution='pwdist-slim[collect,django]' subdirectory=slim job=slim_job.py
            host_requirements=('django==5.2.*') ;;  # the LTS series; pytest runs on the latest
        *) echo "Expected {full,slim}-{wheel,sdist,git}, got '$check'." >&2; exit 2 ;;
    esac
    directory=$temporary_directory/$check
    venv=$directory/venv
    mkdir -p "$directory"/{source,unpacked,host/server}
    git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C "$directory/source" -x
    "$python" -m venv "$venv"
    case $check in
        *-wheel)
            "$venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$directory" "$directory/source/$subdirectory"
            url=file://$(echo "$directory"/*.whl) ;;
        *-sdist)
            "$venv/bin/pip" install --quiet build
            "$venv/bin/python" -m build --sdist --outdir "$directory" "$directory/source" >"$directory/log" 2>&1 ||
                { cat "$directory/log"; exit 1; }
            tar -C "$directory/unpacked" --strip-components=1 -xf "$directory"/*.tar.gz
            url=file://$directory/unpacked/$subdirectory ;;
        *-git) url="git+file://$root#subdirectory=$subdirectory" ;;
    esac
    "$venv/bin/pip" install --quiet "$distribution @ $url" "${host_requirements[@]}"

    # Fail on any tracked file of the packages that is not installed, or that other users cannot read.
    (
        cd "$venv"/lib/*/site-packages
        git -C "$root" ls-files meter pwdist server | sed s/^server/pwdist_server/ | xargs ls >/dev/null
        ! find meter pwdist pwdist_server -type f ! -perm "-$(printf %o $((0444 & ~0$(umask))))" | grep .
    )

    # The host project has its own `server` package, which the installation must not shadow.
    echo 'OWNER = "host"' >"$directory/host/server/__init__.py"
    cp "$root/scripts/$job" "$root/tests/meter/fixtures/breaches-1.pwb" "$directory/host"
    chmod -R a-w "$venv"
    (cd "$directory/host" && "${unprivileged[@]}" HOME=/nonexistent PYTHONPATH=. "$venv/bin/python" "$job")
    "$venv/bin/python" -I -c 'from meter.wording.catalogue import *
for language in list_shipped_languages(): load_translations(language)'
    echo "$check: $job passed on $("$python" --version)."
done
