//go:build race || boundscheck

package memory

// Array is the twin, with bounds checks, of the type in array.go.
type Array[T any] struct{ View[T] }

// View is the part of an Array that a loop needs.
type View[T any] struct{ elements []T }

// Reset makes the array n zero elements, as [Zeroed] does.
func (a *Array[T]) Reset(n int) { a.elements = Zeroed(a.elements, n) }

// At returns the address of an element.
func (a View[T]) At(i uint32) *T { return &a.elements[i] }

// At returns the address of an element.
func At[T any, I int32 | uint32 | int](s []T, i I) *T { return &s[i] }

// Four returns the elements from i on, for a loop that is unrolled.
func (a View[T]) Four(i uint32) *[4]T { return (*[4]T)(a.elements[i:]) }

// Resize makes the array n elements that the caller will write, as [Resized] does.
func (a *Array[T]) Resize(n int) { a.elements = Resized(a.elements, n) }

// From returns the elements from i on.
func (a View[T]) From(i int) View[T] { return View[T]{a.elements[i:]} }
