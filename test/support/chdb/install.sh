#!/usr/bin/env bash
# Installs chDB, ClickHouse's own embeddable build of the engine, as DIR/chdb/libchdb.so.
# usage: install.sh DIR
set -euo pipefail

version=26.7.3-stable.1
directory=$1/chdb-$version

if [ ! -f "$directory/package/libchdb.so" ]; then
  command -v npm >/dev/null || { echo "chDB is published through npm, which is not installed" >&2; exit 1; }
  platform=$(go env GOOS)-$(go env GOARCH | sed s/amd64/x64/)
  [ "$(go env GOOS)" = linux ] && platform=$platform-gnu
  echo "Installing chDB $version" >&2
  rm -rf "$directory" "$directory.new" && mkdir -p "$directory.new"
  (cd "$directory.new" && archive=$(npm pack --silent "@chdb/lib-$platform@$version") && tar -xzf "$archive" && rm "$archive")
  mv "$directory.new" "$directory"
fi
ln -sfn "$directory/package" "$1/chdb"
