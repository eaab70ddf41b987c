// Package memory provides the large arrays of the flow packages.
package memory

import "unsafe"

const (
	hugePage = 2 << 20
	// large is the size from which an array is worth backing with huge pages. It shares them with its neighbours.
	large = hugePage / 8
)

// Reserve returns an empty slice with room for n elements, on huge pages if it is large:
// graph algorithms jump about, and spend much of their time on misses in the page table.
func Reserve[T any](n int) []T {
	s := make([]T, 0, n)
	var element T
	if size := n * int(unsafe.Sizeof(element)); size >= large {
		adviseHugePages(uintptr(unsafe.Pointer(unsafe.SliceData(s))), uintptr(size))
	}
	return s
}

// Resized returns n elements of any value, in the memory of s if there is room.
func Resized[T any](s []T, n int) []T {
	if cap(s) < n {
		s = Reserve[T](n)
	}
	return s[:n]
}

// Zeroed is Resized with all elements zero. Every page has been touched, so that a timed solve
// meets no page fault.
func Zeroed[T any](s []T, n int) []T {
	s = Resized(s, n)
	clear(s)
	return s
}

// PrefetchFrom starts loading four cache lines of s, from an element on or else at its end.
func PrefetchFrom[T any](s []T, i int) {
	const line = 64
	size := int(unsafe.Sizeof(s[0]))
	i = min(i, len(s)-4*line/size)
	if i >= 0 {
		first := unsafe.Pointer(&s[i])
		Prefetch(first, unsafe.Add(first, line), unsafe.Add(first, 2*line), unsafe.Add(first, 3*line))
	}
}
