// Package host is the worker's side of the plugin contract: it starts plugin processes,
// calls them, and kills those that break their limits.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/solverfarm/solverfarm/internal/hide"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/internal/fault"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// timerSlack keeps Go's monitor thread asleep. It would wake every 20 µs on the solver's core,
// and the process clock would charge that to the solver.
const timerSlack = 5 * time.Millisecond

// Launch says how to start a plugin.
type Launch struct {
	// Arguments has the executable first.
	Arguments []string
	// Links appear in its working folder: relative names and what they point to.
	Links map[string]string
	// Name is what messages call the plugin, if that is not its executable.
	Name string
	// Environment has its own variables, as NAME=value. It inherits none.
	Environment []string
	// Secrets are blotted out of all that it answers.
	Secrets hide.Secrets
	// StartsCommands says that it holds its runs to their time limits itself, so it is given room for them.
	StartsCommands bool
	// Cores is the number of CPUs that its thread is pinned to; 0 means 1.
	Cores int
}

// threads returns how many goroutines the plugin may run at once.
func (l Launch) threads() int {
	if l.StartsCommands { // It only watches, and leaves the cores to its commands.
		return 1
	}
	return max(1, l.Cores)
}

// Process is a running plugin. It takes one call at a time.
type Process struct {
	dir      string
	socket   string
	cmd      *exec.Cmd
	client   *goplugin.Client
	service  pluginpb.PluginClient
	progress *plugins.Progress
	stderr   tail.Buffer
	closed   bool

	startsCommands bool
	secrets        hide.Secrets
	peakMemory     int64
	meter          proc.MemoryMeter
	oom            fault.OOMWatch
}

// Start starts a plugin on the thread's CPU, in a new folder under scratch.
func Start(thread *proc.Thread, scratch *Scratch, launch Launch) (*Process, error) {
	dir, err := os.MkdirTemp(scratch.Dir, "p")
	if err != nil {
		return nil, errors.New(fault.OfScratch(err))
	}
	p := &Process{dir: dir, cmd: exec.Command(launch.Arguments[0], launch.Arguments[1:]...), startsCommands: launch.StartsCommands, secrets: launch.Secrets}
	p.progress, err = plugins.OpenProgress(filepath.Join(dir, ".progress"))
	if err != nil {
		RemoveAll(dir)
		return nil, errors.New(fault.OfScratch(err))
	}
	err = p.start(thread, scratch, launch)
	if err != nil {
		reason := p.stderr.After(fmt.Sprintf("starting the plugin %s: %v", cmp.Or(launch.Name, launch.Arguments[0]), err))
		cause := p.failure(reason, 0).Reason()
		p.Close()
		if cause != "" {
			reason = cause + " (" + reason + ")"
		}
		return nil, errors.New(p.secrets.InExcerpt(reason))
	}
	return p, nil
}

func (p *Process) start(thread *proc.Thread, scratch *Scratch, launch Launch) error {
	err := Link(p.dir, launch.Links)
	if err != nil {
		return err
	}
	p.cmd.Dir = p.dir
	p.cmd.SysProcAttr = proc.TiedSession()
	p.cmd.Env = append(Environment(p.dir, p.dir, launch.Environment), "GOMAXPROCS="+strconv.Itoa(launch.threads()),
		plugins.ProgressVariable+"="+filepath.Join(p.dir, ".progress"),
		goplugin.EnvUnixSocketDir+"="+scratch.Sockets)
	p.client = goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  plugins.Handshake,
		Plugins:          plugins.PluginSet(nil),
		Cmd:              p.cmd,
		SkipHostEnv:      true,
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Logger:           hclog.NewNullLogger(),
		Stderr:           &p.stderr,
		SyncStderr:       &p.stderr,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithStaticStreamWindowSize(plugins.Window), grpc.WithStaticConnWindowSize(plugins.Window),
		},
	})
	var address net.Addr
	thread.Do(func() {
		_ = proc.SetTimerSlack(timerSlack)
		defer proc.SetTimerSlack(0) //nolint:errcheck // It only fails for other arguments.
		address, err = p.client.Start()
	})
	if err != nil {
		return err
	}
	if address.Network() != "unix" {
		return errors.New("it must listen on a Unix socket, since any user of the machine could reach a TCP port")
	}
	if filepath.Dir(address.String()) == scratch.Sockets {
		p.socket = address.String()
	}
	protocol, err := p.client.Client()
	if err != nil {
		return err
	}
	service, err := protocol.Dispense("solverfarm")
	p.service, _ = service.(pluginpb.PluginClient)
	return err
}

// Link makes symbolic links under dir.
func Link(dir string, links map[string]string) error {
	for name, target := range links {
		path := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, path))
		if err != nil {
			return err
		}
	}
	return nil
}

// Memory returns the bytes that the plugin and its descendants hold. The commands plugin is no part of
// any solver, so only its descendants count.
func (p *Process) Memory() int64 { return p.memoryOf(p.tree()) }

// tree lists the plugin, and then its descendants.
func (p *Process) tree() []int {
	return append([]int{p.cmd.Process.Pid}, proc.Descendants(p.cmd.Process.Pid)...)
}

func (p *Process) memoryOf(tree []int) int64 {
	if p.startsCommands {
		tree = tree[1:]
	}
	return p.meter.Read(tree).Total()
}

// PeakMemory returns the most that the watchdog saw them hold in the last call. It is 0 for a call of less than a [Tick].
func (p *Process) PeakMemory() int64 { return p.peakMemory }

// CPUTime returns what the plugin and its descendants have used.
func (p *Process) CPUTime() time.Duration { return proc.TreeCPU(p.cmd.Process.Pid) }

// Closed reports whether the plugin was closed, which every failed Load or Run does.
func (p *Process) Closed() bool { return p.closed }

// Close kills the plugin with all that it started, and removes its folder.
func (p *Process) Close() {
	if p.closed {
		return
	}
	p.closed = true
	if p.cmd.Process != nil {
		// Signals come first: go-plugin's Kill would wait for a plugin that does not answer.
		diedByItself := p.client.Exited()
		if !diedByItself {
			proc.KillTree(p.cmd.Process.Pid)
		}
		if diedByItself || !p.waitExit(100*time.Millisecond) {
			proc.KillMarked(mark(p.dir)) // It left orphans, or one holds its pipes.
		}
		if p.waitExit(5 * time.Second) {
			p.client.Kill()
		}
	}
	_ = p.progress.Close()
	os.Remove(p.socket) // A plugin that is killed cannot.
	RemoveAll(p.dir)
}

func (p *Process) waitExit(patience time.Duration) bool {
	for waited := time.Duration(0); waited < patience && !p.client.Exited(); waited += time.Millisecond {
		time.Sleep(time.Millisecond)
	}
	return p.client.Exited()
}
