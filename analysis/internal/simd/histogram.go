package simd

// HistogramLanes is the unit of a histogram's width. Many tables have three solvers, whose targets fill half a register.
const HistogramLanes = 4

// AddRows adds each row's targets to its bin of the histogram, with the same sums on every processor. Both hold width
// values to an entry. The caller vouches that every row has targets and a bin, and that every bin is in the histogram.
func AddRows(histogram, targets []float32, width int, bins []uint16, rows []int32) {
	if len(rows) > 0 {
		fastest.addRows(histogram, targets, width, bins, rows)
	}
}

func addRowsGo(histogram, targets []float32, width int, bins []uint16, rows []int32) {
	type vector = [HistogramLanes]float32
	for _, row := range rows {
		for k := 0; k < width; k += HistogramLanes {
			sums, values := (*vector)(histogram[int(bins[row])*width+k:]), (*vector)(targets[int(row)*width+k:])
			sums[0] += values[0]
			sums[1] += values[1]
			sums[2] += values[2]
			sums[3] += values[3]
		}
	}
}
