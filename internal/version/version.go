// Package version knows which release this binary is.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in packaged builds.
var release string

// development is the version of a build that Go could not stamp with one.
const development = "0.1.0-dev"

// String returns the release, without a leading "v".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		if stamped, ok := strings.CutPrefix(info.Main.Version, "v"); ok {
			return stamped
		}
	}
	return development
}
