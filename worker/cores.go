package worker

import (
	"fmt"
	"io"
	"net"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// cores are the CPUs that a worker's slots are pinned to.
type cores struct {
	numbers []int
	claims  []io.Closer
}

// claimCores prefers cores that no other worker on the machine has. A claim is the name of an
// abstract socket, which the kernel frees however its owner ends.
func claimCores(options Options) (*cores, error) {
	c := &cores{}
	if len(options.Measurers) > 0 {
		return c, nil
	}
	physical, err := proc.PhysicalCores()
	if err != nil {
		return nil, err
	}
	wanted := len(physical)
	if options.Slots > wanted {
		options.Log.Warn().Msgf("using %d slots, not %d: there are no more physical cores, and slots that share one disturb each other", wanted, options.Slots)
	} else if options.Slots > 0 {
		wanted = options.Slots
	}
	var taken []int
	for _, core := range physical {
		if len(c.numbers) == wanted {
			break
		}
		if claim, err := net.ListenPacket("unixgram", fmt.Sprintf("@solverfarm-core-%d", core)); err == nil {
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

func (c *cores) release() {
	for _, claim := range c.claims {
		_ = claim.Close()
	}
}
