//go:build linux

package farm_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)

	spec, err := sweep.Read("../examples/quickstart.toml")
	check(err)
	spec.Solvers, spec.Runs, spec.Instances = []string{"hipr", "dinic"}, 1, spec.Instances[:1]

	f, err := farm.Open(ctx, farm.Options{Dir: filepath.Join(dir, "farm")})
	check(err)
	defer f.Close()
	manifest, err := f.Run(ctx, spec, filepath.Join(dir, "quickstart.bundle"))
	check(err)
	fmt.Println(manifest.Sweep, manifest.Complete, manifest.HasFailures())
	// Output: quickstart true false
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
