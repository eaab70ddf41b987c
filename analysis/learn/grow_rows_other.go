//go:build !amd64

package learn

func addRows(histogram, targets []float32, width int, bins []uint16, rows []int32) {
	addRowsPortably(histogram, targets, width, bins, rows)
}
