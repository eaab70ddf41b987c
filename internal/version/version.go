// Package version names this build of solverfarm.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"sync"
)

// release is set by the linker for release archives.
var release string

// String returns the module's version and the compiler's, such as "v1.2.0 go1.26.1".
var String = sync.OnceValue(func() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		module = cmp.Or(info.Main.Version, module)
	}
	return cmp.Or(release, module) + " " + runtime.Version()
})
