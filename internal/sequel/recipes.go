package sequel

import (
	"math"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// ReadBundles refuses any other input.
func ReadBundles(inputs []string) ([]*bundle.Provenance, error) {
	var bundles []*bundle.Provenance
	for _, input := range inputs {
		bundle, err := bundle.ReadProvenance(input)
		if err != nil {
			return nil, err
		}
		if bundle == nil {
			return nil, usage.Errorf("%s is not a bundle: only a bundle says which generators and parameters made its instances", input)
		}
		bundles = append(bundles, bundle)
	}
	return bundles, nil
}

// ParseParameters reads "a=8 b=64". A value that is no number becomes NaN, which loading the sweep refuses.
func ParseParameters(text string) (names []string, values []float64) {
	for field := range strings.FieldsSeq(text) {
		name, number, _ := strings.Cut(field, "=")
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			value = math.NaN()
		}
		names, values = append(names, name), append(values, value)
	}
	return names, values
}

// Generated returns the table of one parameter set.
func Generated(generator, source string, names []string, values []float64) Instances {
	t := Instances{Generator: generator, Params: map[string]any{}}
	if source != generator {
		t.Source = source
	}
	for i, value := range values {
		if t.Params[names[i]] = value; value == math.Trunc(value) {
			t.Params[names[i]] = int64(value)
		}
	}
	return t
}
