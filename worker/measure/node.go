package measure

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Node is what a worker's slots share. It is safe for concurrent use.
type Node struct {
	host    *farmpb.Host
	builtin *pluginpb.Description
	scratch *host.Scratch
	self    ownExecutable

	mu        sync.Mutex
	sampledAt time.Time
	ticks     map[int]proc.Ticks
	busy      map[int]float32
}

// NewNode makes the scratch space. builtin describes the plugin that this executable serves in [host.BuiltinRole].
func NewNode(ctx context.Context, machine *farmpb.Host, builtin plugins.Planner) (*Node, error) {
	description, err := builtin.Describe(ctx, &pluginpb.DescribeRequest{})
	if err != nil {
		return nil, err
	}
	scratch, err := host.NewScratch(host.Self())
	if err != nil {
		return nil, err
	}
	self, err := findOwnExecutable(scratch.Dir)
	if err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	return &Node{host: machine, builtin: description, scratch: scratch, self: self, ticks: proc.CPUTicks(), sampledAt: time.Now()}, nil
}

// Close removes the scratch space.
func (n *Node) Close() error { return n.scratch.Close() }

// busyNeighbours returns how many CPUs besides some cores have lately been busy. They share its caches and memory.
func (n *Node) busyNeighbours(cores []int) (count float32) {
	n.mu.Lock()
	defer n.mu.Unlock()
	age := time.Since(n.sampledAt)
	if age > time.Second || n.busy == nil && age > 50*time.Millisecond {
		ticks := proc.CPUTicks()
		n.busy = map[int]float32{}
		for cpu, now := range ticks {
			n.busy[cpu] = float32(now.Busy-n.ticks[cpu].Busy) / float32(max(1, now.Total-n.ticks[cpu].Total))
		}
		n.ticks, n.sampledAt = ticks, time.Now()
	}
	for cpu, share := range n.busy {
		if !slices.Contains(cores, cpu) {
			count += share
		}
	}
	return count
}
