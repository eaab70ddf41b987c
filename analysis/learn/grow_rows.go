package learn

// lanes is the number of targets that addRows adds at once.
const lanes = 4

// addRowsPortably adds each row's targets to its bin of the histogram. width is a multiple of lanes.
func addRowsPortably(histogram, targets []float32, width int, bins []uint16, rows []int32) {
	for _, row := range rows {
		for k := 0; k < width; k += lanes {
			sums, values := (*[lanes]float32)(histogram[int(bins[row])*width+k:]), (*[lanes]float32)(targets[int(row)*width+k:])
			sums[0] += values[0]
			sums[1] += values[1]
			sums[2] += values[2]
			sums[3] += values[3]
		}
	}
}
