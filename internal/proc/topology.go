package proc

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Core is a physical core.
type Core struct {
	// CPU is the one of its hyperthreads that is used, since they slow each other down.
	CPU int
	// Node is its NUMA node, and Cache the lowest CPU that shares its last-level cache.
	Node, Cache int
	// Kind names the kind of core on a processor that has several, and is otherwise empty.
	Kind string
	// speed orders the kinds.
	speed int64
}

// Topology lists physical cores by CPU number.
type Topology []Core

// ReadTopology returns the cores in this process's affinity mask. Of several kinds, it returns only
// the fastest, because times from different kinds do not compare.
func ReadTopology() (Topology, error) {
	cpus, err := AllowedCPUs()
	return readTopology(os.DirFS("/"), cpus), err
}

// PhysicalCores returns the CPUs of [ReadTopology].
func PhysicalCores() ([]int, error) {
	topology, err := ReadTopology()
	return topology.CPUs(), err
}

// CPUs returns each core's CPU.
func (t Topology) CPUs() []int {
	var cpus []int
	for _, core := range t {
		cpus = append(cpus, core.CPU)
	}
	return cpus
}

const cpuFolder = "sys/devices/system/cpu"

func readTopology(root fs.FS, allowed []int) Topology {
	kinds := readKinds(root)
	seen := map[string]bool{}
	var topology Topology
	for _, cpu := range allowed {
		folder := fmt.Sprintf("%s/cpu%d", cpuFolder, cpu)
		siblings := readFrom(root, folder+"/topology/thread_siblings_list")
		if siblings != "" && seen[siblings] {
			continue
		}
		seen[siblings] = true
		kind := kinds[cpu]
		topology = append(topology, Core{CPU: cpu, Node: nodeOf(root, folder), Cache: cacheOf(root, folder), Kind: kind.name, speed: kind.speed})
	}
	if len(topology) == 0 {
		return nil
	}
	fastest := slices.MaxFunc(topology, func(a, b Core) int { return cmp.Compare(a.speed, b.speed) })
	return slices.DeleteFunc(topology, func(core Core) bool { return core.Kind != fastest.Kind })
}

func nodeOf(root fs.FS, folder string) int {
	nodes, _ := fs.Glob(root, folder+"/node[0-9]*") // The pattern is valid.
	if len(nodes) == 0 {
		return 0
	}
	return int(number(strings.TrimPrefix(path.Base(nodes[0]), "node")))
}

func cacheOf(root fs.FS, folder string) int {
	caches, _ := fs.Glob(root, folder+"/cache/index[0-9]/shared_cpu_list")
	if len(caches) == 0 {
		return 0
	}
	sharers := cpuList(readFrom(root, caches[len(caches)-1]))
	if len(sharers) == 0 {
		return 0
	}
	return sharers[0]
}

type coreKind struct {
	name  string
	speed int64
}

// readKinds returns each CPU's kind, or nothing if they are all of one.
func readKinds(root fs.FS) map[int]coreKind {
	kinds := map[int]coreKind{}
	if slow := cpuList(readFrom(root, "sys/devices/cpu_atom/cpus")); len(slow) > 0 {
		for speed, kind := range []struct{ folder, name string }{
			{"cpu_lowpower", "low-power cores"}, {"cpu_atom", "efficiency cores"}, {"cpu_core", "performance cores"},
		} {
			for _, cpu := range cpuList(readFrom(root, "sys/devices/"+kind.folder+"/cpus")) {
				kinds[cpu] = coreKind{kind.name, int64(speed)}
			}
		}
		return kinds
	}
	capacities := map[int]int64{}
	for _, cpu := range cpuList(readFrom(root, cpuFolder+"/online")) {
		capacities[cpu] = number(readFrom(root, fmt.Sprintf("%s/cpu%d/cpu_capacity", cpuFolder, cpu)))
	}
	return kindsByCapacity(capacities)
}

// kindsByCapacity counts capacities within a tenth of each other as one kind, since the highest
// frequencies of equal cores differ by a few percent.
func kindsByCapacity(capacities map[int]int64) map[int]coreKind {
	var cpus []int
	for cpu := range capacities {
		cpus = append(cpus, cpu)
	}
	slices.SortFunc(cpus, func(a, b int) int { return cmp.Compare(capacities[b], capacities[a]) })
	kinds, count := map[int]coreKind{}, 0
	var kind coreKind
	for _, cpu := range cpus {
		if capacity := capacities[cpu]; count == 0 || capacity < kind.speed-kind.speed/10 {
			kind = coreKind{fmt.Sprintf("cores of capacity %d", capacity), capacity}
			count++
		}
		kinds[cpu] = kind
	}
	if count < 2 {
		return nil
	}
	return kinds
}

// cpuList expands the kernel's notation, such as "0-3,8".
func cpuList(text string) []int {
	var cpus []int
	for span := range strings.FieldsFuncSeq(text, func(char rune) bool { return char == ',' }) {
		first, last, _ := strings.Cut(span, "-")
		for cpu := number(first); cpu <= number(cmp.Or(last, first)); cpu++ {
			cpus = append(cpus, int(cpu))
		}
	}
	return cpus
}

// readFrom is readText below a root, which tests make up.
func readFrom(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(data))
}
