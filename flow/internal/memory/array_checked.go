//go:build race || boundscheck

package memory

// Array is the twin, with bounds checks, of the type in array.go.
type Array[T any] struct{ elements []T }

// Reset makes the array n zero elements, as [Zeroed] does.
func (a *Array[T]) Reset(n int) { a.elements = Zeroed(a.elements, n) }

// At returns the address of an element.
func (a Array[T]) At(i uint32) *T { return &a.elements[i] }

// At returns the address of an element.
func At[T any, I int32 | uint32 | int](s []T, i I) *T { return &s[i] }
