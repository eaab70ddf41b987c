package portfolio

// Flags tests every i below n.
func Flags(n int, test func(i int) bool) []bool {
	flags := make([]bool, n)
	for i := range flags {
		flags[i] = test(i)
	}
	return flags
}

// Count returns the number of flags that are set.
func Count(flags []bool) int {
	n := 0
	for _, flag := range flags {
		if flag {
			n++
		}
	}
	return n
}

// Indicator turns flags into ones and zeros.
func Indicator(flags []bool) []float64 {
	values := make([]float64, len(flags))
	for i, flag := range flags {
		if flag {
			values[i] = 1
		}
	}
	return values
}

// Lowest returns the first i below n with the least cost.
func Lowest(n int, cost func(i int) float64) (at int, least float64) {
	for i := range n {
		if c := cost(i); i == 0 || c < least {
			at, least = i, c
		}
	}
	return at, least
}
