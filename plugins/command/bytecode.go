package command

import (
	"os"
	"path/filepath"
	"time"
)

// Python compiles a module when it first imports it, and keeps the result in a cache beside it. In its owner's shell
// that has long been done, so no timed run is to pay for it.

// compileCost is somewhat more than Python takes to make one byte of its cache.
const compileCost = time.Microsecond

// cacheOf returns the folder in which Python keeps a compiled module, or nothing for any other file.
func cacheOf(path string) string {
	if filepath.Ext(path) != ".py" {
		return ""
	}
	return filepath.Join(filepath.Dir(path), "__pycache__")
}

// cachedBytes adds up the compiled modules that the next run will find among the copies.
func (c *copies) cachedBytes() (bytes int64) {
	if len(c.caches) == 0 || !c.intact() { // Copies that a run has changed are made afresh, without their caches.
		return 0
	}
	for cache := range c.caches {
		entries, _ := os.ReadDir(cache) // A run may have removed it.
		for _, entry := range entries {
			info, err := entry.Info()
			if err == nil {
				bytes += info.Size()
			}
		}
	}
	return bytes
}

// slowedByCompiling reports whether a run that found so many bytes cached has lost over 1% of its time to
// compiling, and another would not.
func (c *copies) slowedByCompiling(cachedBefore int64, spent time.Duration) bool {
	cost := time.Duration(c.cachedBytes()-cachedBefore) * compileCost
	return cost > spent/100
}
