package memory

import (
	"fmt"
	"math"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// mappingSlack is what the Go runtime maps beyond the arrays, since it takes 64 MiB at a time.
const mappingSlack = 128 << 20

// Available returns how many more bytes the process may take, by the machine's memory, the limits
// of its control groups and its ulimits.
func Available() int64 {
	total := uint64(math.MaxInt64)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		total = uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // Totalram has 32 bits on some systems.
	}
	groupLimit, err := memlimit.FromCgroup()
	if err == nil {
		total = min(total, groupLimit)
	}
	var mappedPages, residentPages, dataPages, unused int64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &mappedPages, &residentPages, &unused, &unused, &unused, &dataPages)
	unoccupied := int64(total) - residentPages*int64(os.Getpagesize())
	return max(min(unoccupied, headroom(unix.RLIMIT_AS, mappedPages), headroom(unix.RLIMIT_DATA, dataPages)), 0)
}

func headroom(resource int, usedPages int64) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(resource, &limit) != nil || limit.Cur > math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(limit.Cur) - usedPages*int64(os.Getpagesize()) - mappingSlack
}
