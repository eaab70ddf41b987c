package jobs

import (
	"fmt"
	"math"
)

// maxExact is the end of the range in which a float64 holds every integer.
const maxExact = 1 << 53

func numberOf(value any) (float64, error) {
	var number float64
	switch value := value.(type) {
	case int:
		number = float64(value)
	case int64:
		number = float64(value)
	case float64:
		number = value
	default:
		return 0, fmt.Errorf("%v is not a number", value)
	}
	if !(math.Abs(number) < maxExact) {
		return 0, fmt.Errorf("%v is not a number below 2^53", value)
	}
	return number + 0, nil // Adding 0 turns -0 into 0.
}

// truncate drops a fraction, unless rounding error alone made it: 1000^(1/3) is 10, not 9.
func truncate(value float64) float64 {
	if nearest := math.Round(value); math.Abs(value-nearest) <= min(1e-15*math.Abs(value), 1e-3) {
		return nearest + 0
	}
	return math.Trunc(value) + 0
}
