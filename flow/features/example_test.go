package features_test

import (
	"fmt"
	"log"

	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/flow/generate"
)

func ExampleSet_Compute() {
	net, err := generate.AK().Generate(generate.Values{"k": 254}, 1)
	if err != nil {
		log.Fatal(err)
	}
	set := features.MaxFlowPaper()
	for i, value := range set.Compute(net)[:4] {
		fmt.Printf("%s %.4g\n", set.Columns[i], value)
	}
	// Output:
	// Order 1022
	// Size 1531
	// Density 0.001467
	// AvNdDg 1.498
}
