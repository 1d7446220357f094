// Package version says which build of Berth this is.
package version

import "runtime/debug"

// stamped is set by the linker for a release archive.
var stamped string

// String is the release's name, or else what Go made of the checkout: its tag,
// or a pseudo-version that ends in its commit.
func String() string {
	if stamped != "" {
		return stamped
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
