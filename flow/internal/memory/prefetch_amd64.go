package memory

import "unsafe"

// Prefetch starts loading four addresses into the cache. A call costs about as much as its loads.
//
//go:noescape
func Prefetch(a, b, c, d unsafe.Pointer)
