package host

import (
	"fmt"
	"os"
	"runtime"
)

// Self returns a path that starts this very program again, even after its file has been
// replaced or deleted, as recompiling does.
func Self() string {
	if runtime.GOOS == "linux" {
		return fmt.Sprintf("/proc/%d/exe", os.Getpid())
	}
	path, _ := os.Executable() // Starting it will report the failure.
	return path
}
