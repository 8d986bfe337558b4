// Package release says which build of Gatehouse is running.
package release

import (
	"cmp"
	"runtime/debug"
)

// The Makefile and the Dockerfile set these through the linker.
var version, commit string

// Version returns the release, or "dev".
func Version() string {
	if info, known := debug.ReadBuildInfo(); known && version == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(version, "dev")
}

// Commit returns the commit that was built, or "unknown".
func Commit() string {
	return cmp.Or(commit, "unknown")
}
