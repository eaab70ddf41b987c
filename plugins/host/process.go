// Package host is the worker's side of the plugin contract: it starts plugin processes,
// calls them, and kills those that break their limits.
package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins"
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
	peakMemory     int64
}

// Start starts a plugin on the thread's CPU, in a new folder under scratch.
func Start(thread *proc.Thread, scratch *Scratch, launch Launch) (*Process, error) {
	dir, err := os.MkdirTemp(scratch.Dir, "p")
	if err != nil {
		return nil, err
	}
	p := &Process{dir: dir, cmd: exec.Command(launch.Arguments[0], launch.Arguments[1:]...), startsCommands: launch.StartsCommands}
	if p.progress, err = plugins.OpenProgress(filepath.Join(dir, ".progress")); err != nil {
		return nil, err
	}
	if err := p.start(thread, scratch, launch); err != nil {
		p.Close()
		return nil, errors.New(p.stderr.After(fmt.Sprintf("starting the plugin %s: %v", launch.Arguments[0], err)))
	}
	return p, nil
}

func (p *Process) start(thread *proc.Thread, scratch *Scratch, launch Launch) error {
	if err := Link(p.dir, launch.Links); err != nil {
		return err
	}
	p.cmd.Dir = p.dir
	p.cmd.SysProcAttr = proc.TiedSession()
	p.cmd.Env = append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(launch.threads()), "GOGC=100", "GOMEMLIMIT=off",
		ScratchVariable+"="+p.dir, "TMPDIR="+p.dir,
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
	var err error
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
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, path)); err != nil {
			return err
		}
	}
	return nil
}

// Memory returns the bytes that the plugin and its descendants hold.
func (p *Process) Memory() int64 { return proc.TreeMemory(p.cmd.Process.Pid) }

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

// explain finds out why a call failed that the watchdog did not end.
func (p *Process) explain(callErr error) (reason string, interrupted bool) {
	diedByItself := p.waitExit(500 * time.Millisecond)
	proc.KillMarked(mark(p.dir))
	p.Close()
	if !diedByItself {
		return p.stderr.After("the plugin failed: " + tail.Text(callErr.Error())), false
	}
	status, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	return p.stderr.After("the plugin ended with " + p.cmd.ProcessState.String()), FromOutside(status)
}

// FromOutside reports whether a process was ended by a signal that programs do not bring on themselves.
func FromOutside(status syscall.WaitStatus) bool {
	switch status.Signal() {
	case syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR1:
		return true
	}
	return false
}

// planningLimit bounds a call that should take moments.
const planningLimit = 10 * time.Minute

// Describe lists what the plugin offers.
func (p *Process) Describe(ctx context.Context, request *pluginpb.DescribeRequest) (*pluginpb.Description, error) {
	return call(ctx, p, Guard{StepLimit: planningLimit}, nil, p.service.Describe, request)
}

// Estimate checks parameter sets and predicts their memory.
func (p *Process) Estimate(ctx context.Context, request *pluginpb.EstimateRequest) (*pluginpb.EstimateResponse, error) {
	return call(ctx, p, Guard{StepLimit: planningLimit}, nil, p.service.Estimate, request)
}

// Inspect lists the instances in files.
func (p *Process) Inspect(ctx context.Context, request *pluginpb.InspectRequest) (*pluginpb.InspectResponse, error) {
	return call(ctx, p, Guard{StepLimit: planningLimit}, nil, p.service.Inspect, request)
}

// Load replaces the plugin's instances. Its error is the context's or a [*Death].
func (p *Process) Load(ctx context.Context, guard Guard, request *pluginpb.LoadRequest) (*pluginpb.LoadResponse, error) {
	response, err := call(ctx, p, guard, nil, p.service.Load, request)
	if err == nil && len(response.Instances) != len(request.Instances) {
		return nil, p.breach(fmt.Sprintf("%d answers for %d instances", len(response.Instances), len(request.Instances)))
	}
	return response, err
}

// Run returns results for one or more of the first runs. Its error is the context's or a [*Death].
func (p *Process) Run(ctx context.Context, guard Guard, request *pluginpb.RunRequest) (*pluginpb.RunResponse, error) {
	response, err := call(ctx, p, guard, request, p.service.Run, request)
	if err == nil && (len(response.Results) == 0 || len(response.Results) > len(request.Runs)) {
		return nil, p.breach(fmt.Sprintf("%d results for %d runs", len(response.Results), len(request.Runs)))
	}
	for position, result := range response.GetResults() {
		if fault := review(request.Runs[position], result); fault != "" {
			death := p.breach(fault)
			death.Run = position
			return nil, death
		}
	}
	return response, err
}

// review holds a result to the contract, since a plugin in another language has no library to do so.
func review(run *pluginpb.Run, result *pluginpb.RunResult) (fault string) {
	switch {
	case pluginpb.Status_name[int32(result.Status)] == "":
		return fmt.Sprintf("the unknown status %d", result.Status)
	case result.CpuNanos < 0 || result.WallNanos < 0:
		return "a negative time"
	case result.Status == pluginpb.Status_OK && result.Answer == nil:
		return "a run that is OK but has no answer"
	}
	if nanos, overrun := run.Limit(); result.Status == pluginpb.Status_OK && !run.Anytime && result.CpuNanos > nanos {
		result.Status, result.Answer = overrun, nil
	}
	result.Reason = tail.Text(result.Reason)
	return ""
}

func (p *Process) breach(what string) *Death {
	p.Close()
	return &Death{Result: &pluginpb.RunResult{Status: pluginpb.Status_CRASH, Reason: "the plugin broke the contract: " + what}}
}
