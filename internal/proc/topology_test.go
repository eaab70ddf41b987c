package proc

import (
	"fmt"
	"slices"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
)

// madeUp is the root of a machine's file system.
type madeUp struct{ fstest.MapFS }

func files(pairs ...string) madeUp {
	m := madeUp{fstest.MapFS{}}
	for pair := range slices.Chunk(pairs, 2) {
		m.set(pair[0], pair[1])
	}
	return m
}

func (m madeUp) set(name, text string) { m.MapFS[name] = &fstest.MapFile{Data: []byte(text + "\n")} }

// server numbers its CPUs as Linux does: the first hyperthread of every core, then the second.
func server(nodes, cachesPerNode, coresPerCache int) (root madeUp, cpus []int) {
	root = files()
	cores := nodes * cachesPerNode * coresPerCache
	for cpu := range 2 * cores {
		core, folder := cpu%cores, fmt.Sprintf("%s/cpu%d/", cpuFolder, cpu)
		first := core - core%coresPerCache
		root.set(folder+"topology/thread_siblings_list", fmt.Sprintf("%d,%d", core, core+cores))
		root.set(folder+"cache/index0/shared_cpu_list", fmt.Sprintf("%d,%d", core, core+cores))
		root.set(folder+"cache/index3/shared_cpu_list", fmt.Sprintf("%d-%d,%d-%d", first, first+coresPerCache-1, cores+first, cores+first+coresPerCache-1))
		root.set(fmt.Sprintf("%snode%d", folder, core/(cachesPerNode*coresPerCache)), "")
		cpus = append(cpus, cpu)
	}
	return root, cpus
}

func TestHyperthreadsShareACore(t *testing.T) {
	root, _ := server(2, 2, 4)
	want := Topology{{CPU: 1}, {CPU: 13, Node: 1, Cache: 12}, {CPU: 21, Cache: 4}}
	if got := readTopology(root, []int{1, 13, 17, 21, 29}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestCPUsBeyond1024(t *testing.T) {
	root := files(cpuFolder+"/cpu1500/topology/thread_siblings_list", "1500-1501", cpuFolder+"/cpu1501/topology/thread_siblings_list", "1500-1501")
	if got := readTopology(root, []int{1500, 1501, 4000}).Pick([]int{1500, 4000}, 2); !slices.Equal(got, []int{1500, 4000}) {
		t.Errorf("got %v", got)
	}
}

func TestPick(t *testing.T) {
	topology := readTopology(server(2, 2, 4))
	for _, c := range []struct {
		name, free string
		count      int
		want       string
	}{
		{"one cache", "0-15", 4, "0-3"},
		{"a narrow run fills a gap", "0-7,10", 1, "10"},
		{"the tightest cache", "0-2,4-7,14-15", 2, "14-15"},
		{"a whole cache before the lowest numbers", "2-7", 4, "4-7"},
		{"one node", "3-15", 6, "8-13"},
		{"the fuller cache of a node first", "2-7", 5, "2,4-7"},
		{"the larger node first", "5-15", 10, "5-6,8-15"},
		{"too few", "0-2", 4, ""},
		{"second hyperthreads are no cores", "0,16", 2, ""},
	} {
		if got := topology.Pick(cpuList(c.free), c.count); !slices.Equal(got, cpuList(c.want)) {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestPickStaysTogetherWhereItCan(t *testing.T) {
	topology := readTopology(server(3, 2, 3))
	rapid.Check(t, func(t *rapid.T) {
		free := rapid.SliceOfNDistinct(rapid.IntRange(0, 17), 1, 18, rapid.ID).Draw(t, "free")
		count := rapid.IntRange(1, len(free)).Draw(t, "count")
		picked := topology.Pick(free, count)
		if len(slices.Compact(picked)) != count || slices.ContainsFunc(picked, func(cpu int) bool { return !slices.Contains(free, cpu) }) {
			t.Fatalf("picked %v", picked)
		}
		for _, coresTogether := range []int{3, 6} {
			sizes := make([]int, 6)
			for _, cpu := range free {
				sizes[cpu/coresTogether]++
			}
			if slices.Max(sizes) >= count && picked[0]/coresTogether != picked[count-1]/coresTogether {
				t.Fatalf("%v would have fitted in a group of %d", picked, coresTogether)
			}
		}
	})
}

func TestOneKindOfCore(t *testing.T) {
	capacities := func(values ...string) madeUp {
		root := files(cpuFolder+"/online", "0-3")
		for cpu, value := range values {
			root.set(fmt.Sprintf("%s/cpu%d/cpu_capacity", cpuFolder, cpu), value)
		}
		return root
	}
	intel := files("sys/devices/cpu_core/cpus", "0-1", "sys/devices/cpu_atom/cpus", "2-3")
	const info = "processor: 0\ncpu: A\n\nprocessor: 2\ncpu: B\n"
	for _, c := range []struct {
		root                 madeUp
		allowed, cpus, model string
	}{
		{intel, "0-3", "0-1", "A, performance cores"},
		{intel, "2-3", "2-3", "B, efficiency cores"},
		{files("sys/devices/cpu_core/cpus", "0-3", "sys/devices/cpu_atom/cpus", ""), "0-3", "0-3", "A"},
		{capacities("446", "446", "1024", "1010"), "0-3", "2-3", "B, cores of capacity 1024"},
		{capacities("446", "446", "1024", "1024"), "0-1", "0-1", "A, cores of capacity 446"},
		{capacities("1024", "1000", "990", "1024"), "0-3", "0-3", "A"},
	} {
		topology := readTopology(c.root, cpuList(c.allowed))
		if model := coreModel(info, topology); !slices.Equal(topology.CPUs(), cpuList(c.cpus)) || model != c.model {
			t.Errorf("got %v of %q, want %s of %q", topology, model, c.cpus, c.model)
		}
	}
}

func TestGrantedCores(t *testing.T) {
	const groups, mount = "proc/self/cgroup", "sys/fs/cgroup/"
	for _, c := range []struct {
		name            string
		root            madeUp
		onNode, perTask string
		want            float64
	}{
		{"nothing", files(groups, "0::/a", mount+"a/cpu.max", "max 100000"), "", "", 0},
		{"an ancestor's quota", files(groups, "0::/a/b", mount+"a/cpu.max", "250000 100000", mount+"a/b/cpu.max", "400000 100000"), "", "", 2.5},
		{"a container", files(groups, "0::/", mount+"cpu.max", "50000 100000"), "", "", 0.5},
		{"version 1", files(groups, "3:cpu,cpuacct:/a", mount+"cpu/a/cpu.cfs_quota_us", "300000", mount+"cpu/a/cpu.cfs_period_us", "100000",
			mount+"cpu/cpu.cfs_quota_us", "-1", mount+"cpu/cpu.cfs_period_us", "100000"), "", "", 3},
		{"SLURM without a mask", files(), "4", "", 4},
		{"one of several tasks", files(), "8", "2", 2},
		{"SLURM with a mask", files(), "16", "2", 0},
	} {
		t.Setenv("SLURM_CPUS_ON_NODE", c.onNode)
		t.Setenv("SLURM_CPUS_PER_TASK", c.perTask)
		if got := grantedCores(c.root, 16); got.Cores != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestAvailableMemoryHonoursMemoryHigh(t *testing.T) {
	t.Setenv("SLURM_MEM_PER_NODE", "")
	t.Setenv("SLURM_MEM_PER_CPU", "")
	root := files("proc/meminfo", "MemAvailable: 9000 kB", "proc/self/cgroup", "0::/a/b",
		"sys/fs/cgroup/a/b/memory.max", "max", "sys/fs/cgroup/a/memory.high", "5000")
	if got := availableMemory(root); got != 5000 {
		t.Errorf("got %d", got)
	}
}
