package dimacs_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/solverfarm/solverfarm/flow/dimacs"
)

func ExampleReader_MaxFlow() {
	text := "p max 3 2\nn 1 s\nn 3 t\na 1 2 5\na 2 3 4\n"
	net, err := dimacs.NewReader(strings.NewReader(text), "good.max").MaxFlow()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", net.Arcs)

	_, err = dimacs.NewReader(strings.NewReader(text+"a 1 3 1\n"), "bad.max").MaxFlow()
	fmt.Println(err)
	// Output:
	// [{Tail:0 Head:1 Capacity:5} {Tail:1 Head:2 Capacity:4}]
	// bad.max:6: more arcs than the 2 that the header declares
}
