package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// reachVariables say how to reach the cluster. They are the only ones of SLURM's that belong to no job.
var reachVariables = []string{"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"}

// environmentWithout returns the environment less the variables whose names start with a prefix.
func environmentWithout(prefixes ...string) []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(reachVariables, name) && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// clientCommand prepares one of SLURM's commands. The variables of a job that this process may be in would pass into
// a new one, and the user's filters for squeue and scancel could hide our jobs, so it gets neither.
func clientCommand(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = environmentWithout("SLURM_", "SLURMD_", "SRUN_", "SQUEUE_", "SCANCEL_")
	return cmd
}

// ask runs one of SLURM's commands, and returns what it printed.
func ask(ctx context.Context, name string, args ...string) (string, error) {
	cmd := clientCommand(ctx, name, args...)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return string(output), nil
}
