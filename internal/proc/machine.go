package proc

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// PhysicalCores returns one allowed CPU per physical core, since hyperthreads slow each other down.
func PhysicalCores() ([]int, error) {
	cpus, err := AllowedCPUs()
	seen := map[string]bool{}
	var cores []int
	for _, cpu := range cpus {
		siblings := readText(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu))
		if siblings == "" || !seen[siblings] {
			cores = append(cores, cpu)
		}
		seen[siblings] = true
	}
	return cores, err
}

// CPUModel names the processor. Virtual machines give whole ranges one name, so it includes the family and model.
func CPUModel() string { return cpuModel(readText("/proc/cpuinfo")) }

func cpuModel(info string) string {
	if name := field(info, "model name"); name != "" && field(info, "cpu family") != "" {
		return fmt.Sprintf("%s (family %s model %s)", name, field(info, "cpu family"), field(info, "model"))
	}
	if part := field(info, "CPU part"); part != "" {
		return fmt.Sprintf("%s (implementer %s part %s)", runtime.GOARCH, field(info, "CPU implementer"), part)
	}
	return cmp.Or(field(info, "cpu"), runtime.GOARCH)
}

// field returns the first value of a "key: value" listing.
func field(listing, key string) string {
	for line := range strings.Lines(listing) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.Join(strings.Fields(value), " ")
		}
	}
	return ""
}

// Governor names a CPU's frequency policy; it is empty where the kernel has none.
func Governor(cpu int) string {
	return readText(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", cpu))
}

// AvailableMemory returns the bytes that this process may use: the least of what the machine
// has free, what its control groups allow and what its SLURM job was given.
func AvailableMemory() int64 {
	available := kilobytes(readText("/proc/meminfo"), "MemAvailable")
	limits := []int64{
		number(os.Getenv("SLURM_MEM_PER_NODE")) << 20,
		number(os.Getenv("SLURM_MEM_PER_CPU")) * number(os.Getenv("SLURM_CPUS_ON_NODE")) << 20,
	}
	for line := range strings.Lines(readText("/proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) < 3 || parts[1] != "" && parts[1] != "memory" {
			continue
		}
		for group := filepath.Join("/", parts[2]); ; group = filepath.Dir(group) {
			limits = append(limits,
				number(readText(filepath.Join("/sys/fs/cgroup", group, "memory.max"))),
				number(readText(filepath.Join("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"))))
			if group == "/" {
				break
			}
		}
	}
	for _, limit := range limits {
		if limit > 0 {
			available = min(available, limit)
		}
	}
	return available
}

// Ticks is the time that one CPU has spent since the machine started.
type Ticks struct{ Busy, Total int64 }

// CPUTicks returns the Ticks of every CPU by number.
func CPUTicks() map[int]Ticks {
	ticks := map[int]Ticks{}
	for line := range strings.Lines(readText("/proc/stat")) {
		fields := strings.Fields(line)
		if len(fields) < 9 || fields[0] == "cpu" || !strings.HasPrefix(fields[0], "cpu") {
			continue
		}
		var total int64
		for _, value := range fields[1:9] {
			total += number(value)
		}
		idle := number(fields[4]) + number(fields[5])
		ticks[int(number(fields[0][len("cpu"):]))] = Ticks{Busy: total - idle, Total: total}
	}
	return ticks
}
