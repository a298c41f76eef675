#!/usr/bin/env bash
# Run pytest with its temporary folders on a disk that ignores letter case, as those of macOS and Windows do.
# It needs Debian's ntfs-3g and the right to mount. Without them it exits with 77.
#
#     tools/case_blind.sh .venv/bin/pytest tests/editing
set -euo pipefail

place=$(mktemp -d)
trap 'umount "$place/disk" 2>/dev/null || true; rm -rf "$place"' EXIT
mkdir "$place/disk"
truncate -s 1G "$place/image"
if ! { mkntfs -FQq "$place/image" && lowntfs-3g -o ignore_case "$place/image" "$place/disk"; } >"$place/log" 2>&1; then
  echo "No case-blind disk could be mounted: $(tail -1 "$place/log")" >&2
  exit 77
fi
touch "$place/disk/probe" && test -e "$place/disk/PROBE"
"$@" --basetemp "$place/disk/tests"
