// Finish turns a model from `solverfarm train --small` into a built-in one, on standard output.
package main

import (
	"flag"
	"log"
	"os"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/selector"
)

func main() {
	caution := flag.Float64("caution", 0, "leave the single best solver only if that lowers the expected regret by this much")
	flag.Parse()
	model, err := selector.Load(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	forest, ok := model.Classifier.(*learn.Ensemble)
	if !ok || model.Kind != selector.Runtime {
		log.Fatalf("the model is of the kind %s, whose scores are no regrets", model.Kind)
	}
	forest.Base[model.SingleBest] += float32(*caution) * float32(len(forest.Trees)) // The trees' scores are summed.
	model.Seen, model.HeldOut = nil, nil                                            // They are most of the file, and solve scores nothing.
	if err := model.Write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
