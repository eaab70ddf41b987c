package mincost

// prefetch starts loading sixteen links into the cache. They need not exist.
//
//go:noescape
func prefetch(first *link)
