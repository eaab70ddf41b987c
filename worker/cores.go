package worker

import (
	"cmp"
	"fmt"
	"io"
	"net"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// cores are the CPUs that a worker's slots are pinned to.
type cores struct {
	numbers []int
	// topology says which of them share a cache or a NUMA node.
	topology proc.Topology
	claims   []io.Closer
}

// claimCores prefers cores that no other worker on the machine has. A claim is the name of an
// abstract socket, which the kernel frees however its owner ends.
func claimCores(options Options) (*cores, error) {
	c := &cores{}
	if len(options.Measurers) > 0 {
		return c, nil
	}
	topology, err := proc.ReadTopology()
	if err != nil {
		return nil, err
	}
	c.topology = topology
	wanted := slotCount(options, len(topology), proc.GrantedCores())
	var taken []int
	for _, core := range topology.CPUs() {
		if len(c.numbers) == wanted {
			break
		}
		claim, err := net.ListenPacket("unixgram", fmt.Sprintf("@solverfarm-core-%d", core))
		if err == nil {
			c.numbers, c.claims = append(c.numbers, core), append(c.claims, claim)
		} else {
			taken = append(taken, core)
		}
	}
	if shared := taken[:wanted-len(c.numbers)]; len(shared) > 0 {
		options.Log.Warn().Ints("cores", shared).Msg("another worker on this machine uses the same cores, which disturbs the timings of both")
		c.numbers = append(c.numbers, shared...)
	}
	return c, nil
}

// slotCount keeps to the physical cores, and to what a CPU quota or a SLURM job grants of them.
func slotCount(options Options, physical int, grant proc.Grant) int {
	most, why := physical, "there are no more physical cores of one kind, and slots that share one disturb each other"
	if grant.Cores > 0 && grant.Cores < float64(physical) {
		most, why = max(1, int(grant.Cores)), grant.Source+" allows no more"
	}
	if grant.Cores > 0 && grant.Cores < 1 {
		options.Log.Warn().Msgf("%s is only %.2g of a core, so wall times are too long", grant.Source, grant.Cores)
	}
	if options.Slots > most {
		options.Log.Warn().Msgf("using %d slots, not %d: %s", most, options.Slots, why)
	}
	return min(most, cmp.Or(max(0, options.Slots), most))
}

func (c *cores) release() {
	for _, claim := range c.claims {
		_ = claim.Close()
	}
}
