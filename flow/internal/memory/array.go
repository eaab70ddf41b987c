//go:build !race && !boundscheck

package memory

import "unsafe"

// Array is a slice without bounds checks, for the inner loops of solvers, where the checks and the
// registers that hold the lengths cost dearly. Indices must come from a validated network.
// The race detector and the build tag boundscheck bring the checks back.
type Array[T any] struct {
	View[T]
	size int
}

// View is the part of an Array that a loop needs. It fits in one register.
type View[T any] struct{ first *T }

// Reset makes the array n zero elements, as [Zeroed] does.
func (a *Array[T]) Reset(n int) { a.set(Zeroed(unsafe.Slice(a.first, a.size), n)) }

// Resize makes the array n elements that the caller will write, as [Resized] does.
func (a *Array[T]) Resize(n int) { a.set(Resized(unsafe.Slice(a.first, a.size), n)) }

func (a *Array[T]) set(s []T) { a.first, a.size = unsafe.SliceData(s), cap(s) }

// At returns the address of an element.
func (a View[T]) At(i uint32) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(a.first), uintptr(i)*unsafe.Sizeof(*a.first)))
}

// From returns the elements from i on, of which there must be one unless i is 0.
func (a View[T]) From(i int) View[T] {
	return View[T]{(*T)(unsafe.Add(unsafe.Pointer(a.first), uintptr(i)*unsafe.Sizeof(*a.first)))}
}

// At is &s[i] without the bounds check, for an array that is also ranged over and sliced.
func At[T any, I int32 | uint32 | int](s []T, i I) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), int(i)*int(unsafe.Sizeof(s[0]))))
}

// Four returns the elements from i on, for a loop that is unrolled.
func (a View[T]) Four(i uint32) *[4]T {
	return (*[4]T)(unsafe.Add(unsafe.Pointer(a.first), uintptr(i)*unsafe.Sizeof(*a.first)))
}
