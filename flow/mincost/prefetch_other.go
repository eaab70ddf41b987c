//go:build !amd64

package mincost

func prefetch(*link) {}
