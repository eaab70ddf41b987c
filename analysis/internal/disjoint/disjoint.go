// Package disjoint keeps sets that can be joined: a union-find forest with path halving (Tarjan and van Leeuwen 1984).
package disjoint

// Sets hold each element's parent.
type Sets []int

// New returns n sets of one element each.
func New(n int) Sets {
	s := make(Sets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// Root returns the least element of the set that holds i.
func (s Sets) Root(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Join makes one set of those that hold a and b.
func (s Sets) Join(a, b int) {
	a, b = s.Root(a), s.Root(b)
	s[max(a, b)] = min(a, b)
}
