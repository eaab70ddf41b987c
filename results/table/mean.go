package table

// A Mean accumulates the repetitions of one number.
type Mean struct{ Sum, Count float64 }

// Add adds one repetition.
func (m *Mean) Add(x float64) {
	m.Sum += x
	m.Count++
}

// Means holds NaN where nothing was added.
func Means(accumulated []Mean) []float64 {
	values := make([]float64, len(accumulated))
	for i, m := range accumulated {
		values[i] = m.Sum / m.Count
	}
	return values
}
