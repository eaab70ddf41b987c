package proc

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// CPUModel names the processor, with the kind of core that [ReadTopology] returns if it has several.
// Virtual machines give whole ranges one name, so it includes the family and model.
func CPUModel() string {
	topology, _ := ReadTopology() // Without one, the first processor is named.
	return coreModel(readText("/proc/cpuinfo"), topology)
}

func coreModel(info string, topology Topology) string {
	if len(topology) == 0 || topology[0].Kind == "" {
		return cpuModel(info)
	}
	core := topology[0]
	for entry := range strings.SplitSeq(info, "\n\n") {
		if field(entry, "processor") == strconv.Itoa(core.CPU) {
			return cpuModel(entry) + ", " + core.Kind
		}
	}
	return cpuModel(info) + ", " + core.Kind
}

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

// TotalMemory returns the machine's memory in bytes.
func TotalMemory() int64 { return kilobytes(readText("/proc/meminfo"), "MemTotal") }

// KernelVersion returns the kernel's release, as uname -r does.
func KernelVersion() string { return readText("/proc/sys/kernel/osrelease") }

// HugePages returns the mode of transparent huge pages: always, madvise or never. It is empty if the kernel has none.
func HugePages() string { return chosenWord(readText("/sys/kernel/mm/transparent_hugepage/enabled")) }

// chosenWord returns the word in brackets.
func chosenWord(choices string) string {
	_, rest, _ := strings.Cut(choices, "[")
	word, _, _ := strings.Cut(rest, "]")
	return word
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
