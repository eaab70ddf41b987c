package learn

// addRows is addRowsPortably in SSE, with the same sums. It checks no bounds.
//
//go:noescape
func addRows(histogram, targets []float32, width int, bins []uint16, rows []int32)
