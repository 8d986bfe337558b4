#!/usr/bin/env bash
# Installs Debian's ZooKeeper and a small JRE as DIR/zookeeper. doc.go describes the result.
# usage: install.sh DIR
set -euo pipefail

mkdir -p "$1"
directory=$(cd "$1" && pwd)/zookeeper
[ -f "$directory/libraries" ] && exit

need() { command -v "$1" >/dev/null || { echo "The stand-in for Keeper needs $1, from $2" >&2; exit 1; }; }
need apt-get "Debian 12 or a system like it"
need dpkg-deb "Debian 12 or a system like it"
need jlink "a JDK of version 17 or later, such as the package openjdk-17-jdk-headless"

echo "Installing ZooKeeper" >&2
work=$(mktemp -d "$directory.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq libzookeeper-java libdropwizard-metrics-java libsnappy-java libslf4j-java libcommons-io-java ||
  { echo "The packages could not be downloaded; apt-get update may help" >&2; exit 1; }
for package in *.deb; do dpkg-deb -x "$package" unpacked; done
mkdir -p new/jars
cp -L unpacked/usr/share/java/{zookeeper,zookeeper-jute,metrics-core,snappy-java,slf4j-api,slf4j-simple,commons-io}.jar new/jars

jlink --output new/jre --no-header-files --no-man-pages --strip-java-debug-attributes \
  --add-modules java.base,java.management,java.naming,java.security.jgss,java.security.sasl,jdk.unsupported
# An archive of the JDK's own classes shortens each start.
new/jre/bin/java -XX:+UseSerialGC -Xmx128m -Xshare:dump >/dev/null
ldd new/jre/bin/java new/jre/lib/server/libjvm.so new/jre/lib/lib{java,jimage,net,nio,zip,management}.so |
  awk '$2 == "=>" && $3 ~ /^\// {print $3} $1 ~ /^\// && $2 ~ /^\(/ {print $1}' | grep -v /new/jre/ | sort -u >new/libraries

chmod -R a+rX new
rm -rf "$directory"
mv new "$directory"
