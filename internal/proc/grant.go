package proc

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Grant is a bound on the cores that this process may keep busy, other than its affinity mask.
type Grant struct {
	// Cores is 0 if there is no such bound, and below 1 for a quota of less than a core.
	Cores float64
	// Source names what sets it.
	Source string
}

// GrantedCores returns the tighter of a control group's CPU quota and a SLURM job's share of the node.
func GrantedCores() Grant {
	allowed, _ := AllowedCPUs() // Without a mask there is no worker.
	return grantedCores(os.DirFS("/"), len(allowed))
}

func grantedCores(root fs.FS, allowed int) Grant {
	var grant Grant
	tighten := func(cores float64, source string) {
		if cores > 0 && (grant.Cores == 0 || cores < grant.Cores) {
			grant = Grant{cores, source}
		}
	}
	for _, folder := range controlGroups(root, "cpu") {
		quota, period, _ := strings.Cut(readFrom(root, folder+"/cpu.max"), " ")
		quota = cmp.Or(quota, readFrom(root, folder+"/cpu.cfs_quota_us"))
		period = cmp.Or(period, readFrom(root, folder+"/cpu.cfs_period_us"))
		tighten(float64(number(quota))/float64(max(1, number(period))), "the CPU quota")
	}
	// Without a task plugin, SLURM leaves the whole node in a job's mask.
	onNode := number(os.Getenv("SLURM_CPUS_ON_NODE"))
	if int64(allowed) > onNode {
		tighten(float64(cmp.Or(number(os.Getenv("SLURM_CPUS_PER_TASK")), onNode)), "the SLURM job")
	}
	return grant
}

// AvailableMemory returns the bytes that this process may use: the least of what the machine
// has free, what its control groups allow and what its SLURM job was given.
func AvailableMemory() int64 { return availableMemory(os.DirFS("/")) }

func availableMemory(root fs.FS) int64 {
	available := kilobytes(readFrom(root, "proc/meminfo"), "MemAvailable")
	limits := []int64{
		number(os.Getenv("SLURM_MEM_PER_NODE")) << 20,
		number(os.Getenv("SLURM_MEM_PER_CPU")) * number(os.Getenv("SLURM_CPUS_ON_NODE")) << 20,
	}
	for _, folder := range controlGroups(root, "memory") {
		// Above memory.high nothing is killed, but the time spent on reclaiming is charged to the solver.
		for _, name := range []string{"memory.max", "memory.high", "memory.limit_in_bytes"} {
			limits = append(limits, number(readFrom(root, path.Join(folder, name))))
		}
	}
	for _, limit := range limits {
		if limit > 0 {
			available = min(available, limit)
		}
	}
	return available
}

// controlGroups returns the folders of this process's groups for a controller, with all their ancestors.
func controlGroups(root fs.FS, controller string) []string {
	var folders []string
	for line := range strings.Lines(readFrom(root, "proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 {
			continue
		}
		mount := "sys/fs/cgroup"
		if slices.Contains(strings.Split(parts[1], ","), controller) {
			mount = path.Join(mount, controller)
		} else if parts[1] != "" {
			continue
		}
		for group := path.Join("/", parts[2]); group != "/"; group = path.Dir(group) {
			folders = append(folders, path.Join(mount, group))
		}
		folders = append(folders, mount)
	}
	return folders
}
