package generate_test

import (
	"fmt"
	"log"

	"github.com/solverfarm/solverfarm/flow/generate"
)

func ExampleGenerator_Generate() {
	rmf := generate.RMF()
	net, err := rmf.Generate(generate.Values{"a": 4, "b": 10}, 7)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(net.Nodes, "nodes and", len(net.Arcs), "arcs")

	_, err = rmf.Size(generate.Values{"a": 4, "b": 10, "c1": 9, "c2": 5})
	fmt.Println(err)
	// Output:
	// 160 nodes and 624 arcs
	// rmf: c1 is above c2
}
