#!/usr/bin/env bash
# Unpacks Debian packages into DIR, with those of their dependencies that this machine lacks.
# It installs nothing, and leaves the machine's package lists as they are.
# usage: debian.sh DIR PACKAGE...
set -euo pipefail

directory=$1
shift
[ "$(cat "$directory/packages" 2>/dev/null)" = "$*" ] && exit
command -v apt-get >/dev/null || { echo "Cannot fetch $*: they come from Debian 12, and there is no apt-get" >&2; exit 1; }

echo "Unpacking from Debian: $*" >&2
work=$(mktemp -d "$directory.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{archives,lists}/partial "$work/root"
apt=(apt-get -qq -o "Dir::Cache=$work" -o "Dir::Cache::archives=$work/archives" -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
download() { "${apt[@]}" install --yes --download-only --reinstall --no-install-recommends "$@"; }

if ! download "$@" 2>/dev/null; then
  # The machine's lists are missing or stale. One unreachable source need not matter.
  apt+=(-o "Dir::State::lists=$work/lists")
  "${apt[@]}" update || true
  download "$@" || { echo "Cannot fetch $*: they come from Debian 12" >&2; exit 1; }
fi
for archive in "$work"/archives/*.deb; do dpkg-deb -x "$archive" "$work/root"; done
echo "$*" >"$work/root/packages"
rm -rf "$directory" && mv "$work/root" "$directory"
