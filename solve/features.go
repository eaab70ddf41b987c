package solve

import (
	"cmp"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// Features describes the instance at path by a feature set, or by the default one if set is empty.
func Features(path, set string) (Fields[float64], error) {
	in, err := open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	features, err := in.problem.FeatureSet(cmp.Or(set, in.problem.FeatureSets[0].Name))
	if err != nil {
		return nil, err
	}
	instance, err := in.readForFeatures()
	if err != nil {
		return nil, usage.Mark(err)
	}
	return zip(features.Features, features.Compute(instance)), nil
}
