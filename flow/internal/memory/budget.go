package memory

import "fmt"

// slight is a need for which asking the system would take longer than the work.
const slight = 32 << 20

// Budget is the memory that something holds already, and will use again.
type Budget struct{ held int64 }

// Grow returns an error, which names the network's size, if there is no room for a need of that many bytes.
func (b *Budget) Grow(need int64, nodes, arcs int) error {
	if need < slight || need <= b.held {
		return nil
	}
	available := Available()
	if need > available {
		return fmt.Errorf("not enough memory: %d nodes and %d arcs need another %d MB, and only %d MB are left", nodes, arcs, need/1e6, available/1e6)
	}
	b.held = need
	return nil
}
