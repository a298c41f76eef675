#!/usr/bin/env bash
# pytest.sh FOLDER [ARGUMENTS...]: run pytest under Windows Python in Wine, which is set up in FOLDER the first time.
# Needs wine, micromamba, uv, ld, and a python3 with pip. The models must be in the cache already.
set -euo pipefail
cd "$(dirname "$0")/../.."
mkdir -p "$1"
place=$(realpath "$1")
shift
windows=$place/python packages=$place/python/Lib/site-packages
in_wine() { echo "Z:${1//\//\\}"; }
unset PYTHONDONTWRITEBYTECODE # or every command would compile its dependencies again
export WINEPREFIX=$place/prefix PYTHONUNBUFFERED=1 WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe='

[ -e "$windows/python.exe" ] || micromamba create -qy -p "$windows" --platform win-64 -c conda-forge python=3.12

if [ pyproject.toml -nt "$place/installed" ]; then
  uv pip install -q --reinstall-package nexus-wiki --target "$packages" \
    --python-platform x86_64-pc-windows-msvc --python-version 3.12 . pytest hypothesis
  rm -r "$packages/wiki_engine" # the checkout's is tested
  touch "$place/installed"
fi

if [ ! -e "$windows/nexus-wiki.exe" ]; then
  wine winecfg -v win10
  rm -f "$windows/DLLs/_wmi.pyd" # Wine lacks what it asks for
  # Wheels built with Rust ask for a function that Wine 8 has under another name.
  printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$place/prng.def"
  ld -m i386pep --shared -e 0 -o "$windows/bcryptprimitives.dll" "$place/prng.def"
  touch "$windows/git.exe" # to be found on the PATH; git_relay.py does the rest
  # The command, made as pip makes it: a launcher, the interpreter's path, and a zipped script.
  python3 - "$windows" "$(in_wine "$windows/python.exe")" <<'PYTHON'
import pkgutil, sys, zipfile
with open(f"{sys.argv[1]}/nexus-wiki.exe", "wb") as command:
    command.write(pkgutil.get_data("pip._vendor.distlib", "t64.exe") + f'#!"{sys.argv[2]}"\n'.encode())
    with zipfile.ZipFile(f"{sys.argv[1]}/script.zip", "w") as script:
        script.writestr("__main__.py", "from wiki_engine.surfaces.entry import main\nmain()\n")
    command.write(open(script.filename, "rb").read())
PYTHON
fi

printf '%s\n' "$(in_wine "$PWD")" "$(in_wine "$PWD/tools/wine")" 'import git_relay' > "$packages/checkout.pth"
WINEPATH="$(in_wine "$windows");$(in_wine "$windows/Library/bin")"
NEXUS_WIKI_CACHE=$(in_wine "${NEXUS_WIKI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nexus-wiki}")
export WINEPATH NEXUS_WIKI_CACHE
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Each standard stream is a pipe, which Wine passes on as it is.
: | python3 tools/wine/git_relay.py wine "$windows/python.exe" -m pytest -q -p no:cacheprovider \
  --basetemp "$(in_wine "$scratch/tests")" "$@" 2>&1 | cat
