package farm

import (
	"context"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Log returns what a run of a sweep's latest revision printed. Run 0 is the first that is not ok or, if all are, the first.
func (f *Farm) Log(ctx context.Context, name string, run bundle.RunName) (*bundle.Log, error) {
	return client.FindLog(ctx, f.reader, name, run)
}
