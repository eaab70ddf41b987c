package slurm

import (
	"fmt"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/plain"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// CheckAccess refuses a farm that workers on compute nodes could never serve. path is as for [farm.Connect],
// and dir is the farm's folder, for the advice on how to start its coordinator.
func CheckAccess(path, dir string) error {
	access, err := queue.ReadAccess(farm.AccessFile(path))
	switch {
	case err != nil:
		return err
	case access.Role != queue.Full:
		return fmt.Errorf("%w: workers need %s", queue.ErrOnlyViewer, queue.AccessFile)
	case access.LoopbackOnly() && access.Address == "":
		return usage.Errorf("compute nodes cannot reach NATS at %s, which is loopback.\n"+
			"Start the coordinator again with the server's name on the cluster's network in --nats", access.Where())
	case access.LoopbackOnly():
		return usage.Errorf("the coordinator listens only on loopback (%s), where compute nodes cannot reach it.\n"+
			"Stop it, which loses nothing, and start it again with:\n\n    solverfarm coordinator --farm %s --listen 0.0.0.0:0\n\n"+
			"Add --advertise HOST if the nodes know this machine by another name", access.Where(), plain.ShellWord(dir))
	}
	return nil
}
