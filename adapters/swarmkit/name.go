package main

import (
	"cmp"
	"path/filepath"
	"runtime/debug"
	"strings"
)

// The build script sets these for code that comes from a checkout, of which
// Go's build information says only "(devel)".
var swarmkitCheckout, allocatorCheckout string

// mends is the number of mends that the build script has made, if any.
var mends string

// name says what this program was built from.
func name(info *debug.BuildInfo) string {
	swarmkit := cmp.Or(swarmkitCheckout, versionOf(info, "github.com/moby/swarmkit/v2"))
	allocator := cmp.Or(allocatorCheckout, "Docker's allocator "+versionOf(info, allocatorModule))
	if mends != "" {
		allocator += " (mends: " + mends + ")"
	}
	return "SwarmKit " + swarmkit + " with " + allocator
}

func versionOf(info *debug.BuildInfo, module string) string {
	for _, dep := range info.Deps {
		if dep.Path != module {
			continue
		}
		built := cmp.Or(dep.Replace, dep)
		if filepath.IsAbs(built.Path) { // The build script's links to the module, under its mends.
			built = dep
		}
		version := strings.TrimSuffix(built.Version, "+incompatible")
		if built.Path != module {
			return built.Path + " " + version
		}
		return version
	}
	return "of unknown version"
}
