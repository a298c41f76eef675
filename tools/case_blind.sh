#!/usr/bin/env bash
# case_blind.sh PYTEST [ARGUMENTS...]: run tests on a disk that ignores letter case, as those of macOS and Windows do.
# Needs ntfs-3g, and the right to mount.
set -euo pipefail
place=$(mktemp -d)
trap 'umount "$place/disk"; rm -rf "$place"' EXIT
mkdir "$place/disk"
truncate -s 1G "$place/image"
mkntfs -FQq "$place/image" > /dev/null 2>&1
lowntfs-3g -o ignore_case "$place/image" "$place/disk"
"$@" --basetemp "$place/disk/tests"
