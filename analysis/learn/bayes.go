package learn

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// NaiveBayes takes the features to be independent and normal within each class (John and Langley 1995).
type NaiveBayes struct{}

func (NaiveBayes) String() string { return "normal densities" }

// Fit returns a *Densities.
func (NaiveBayes) Fit(examples Examples, _ *rand.Rand) Classifier {
	// The features are of order one, and a class with one example must not claim a single point.
	const leastDeviation = 0.01
	rows, features := examples.X.Dims()
	d := &Densities{Features: features}
	classes, members := rowsByClass(examples)
	for c, class := range classes {
		density := Density{Class: class, Share: float64(len(members[c])) / float64(rows)}
		values := make([]float64, len(members[c]))
		for f := range features {
			for i, row := range members[c] {
				values[i] = examples.X.At(row, f)
			}
			mean, deviation := stat.PopMeanStdDev(values, nil)
			if !(deviation > leastDeviation) {
				deviation = leastDeviation
			}
			density.Means = append(density.Means, mean)
			density.Deviations = append(density.Deviations, deviation)
		}
		d.Classes = append(d.Classes, density)
	}
	return d
}

// Densities is a trained NaiveBayes. Its scores are probabilities.
type Densities struct {
	Features int
	Classes  []Density // those that had examples
}

// A Density describes the examples of one class.
type Density struct {
	Class             int
	Share             float64
	Means, Deviations []float64 // by feature
}

func (d Density) logLikelihood(point []float64) float64 {
	sum := math.Log(d.Share)
	for f, x := range point {
		z := (x - d.Means[f]) / d.Deviations[f]
		sum -= z*z/2 + math.Log(d.Deviations[f])
	}
	return sum
}

// Scorer implements Classifier.
func (d *Densities) Scorer() func(points, scores []float64) {
	chances := make([]float64, len(d.Classes))
	return func(points, scores []float64) {
		rows := len(points) / d.Features
		classes := len(scores) / rows
		clear(scores)
		for row := range rows {
			for c, density := range d.Classes {
				chances[c] = density.logLikelihood(points[row*d.Features:][:d.Features])
			}
			softmax(chances, chances)
			for c, density := range d.Classes {
				scores[row*classes+density.Class] = chances[c]
			}
		}
	}
}

// Check implements Classifier.
func (d *Densities) Check(features, classes int) error {
	unfit := func(c Density) bool {
		return c.Class < 0 || c.Class >= classes || c.Share <= 0 ||
			len(c.Means) != features || len(c.Deviations) != features || slices.Min(c.Deviations) <= 0
	}
	if d.Features != features || len(d.Classes) == 0 || slices.ContainsFunc(d.Classes, unfit) {
		return errors.New("the densities do not fit the features and classes")
	}
	return nil
}
