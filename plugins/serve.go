package plugins

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Handshake is go-plugin's check that worker and plugin speak the same contract.
var Handshake = goplugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "SOLVERFARM_PLUGIN",
	MagicCookieValue: "solverfarm",
}

// Window is gRPC's flow-control window on both sides. Fixing it turns off the pings that size it,
// which would wake a plugin in mid-solve.
const Window = 1 << 20

// Serve answers a worker until it is done with the plugin. It is all that a plugin's main does.
func Serve(plugin Plugin) {
	err := serve(plugin, os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(plugin Plugin, arguments []string) error {
	if request, ok := parseOnce(arguments); ok {
		return solveOnce(plugin, request, os.Stdout)
	} else if len(OnceIdle(arguments)) > 0 {
		return nil
	}
	progress, err := OpenProgress(os.Getenv(ProgressVariable))
	if err != nil {
		return err
	}
	service := NewService(plugin)
	service.progress = progress
	service.ownsChildren = proc.AdoptOrphans() == nil
	service.heap.takeOver()
	ServeService(service)
	return nil
}

// ServeService serves the gRPC contract as it is, for plugins that do their own timing.
func ServeService(service pluginpb.PluginServer) {
	// A scheduler signals every process of a job, but stopping is the worker's decision.
	// Signals are caught rather than ignored, which children would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGHUP)
	interceptor := printDirectly()
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: Handshake,
		Plugins:         PluginSet(service),
		Logger:          hclog.NewNullLogger(),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.NumStreamWorkers(1), grpc.MaxRecvMsgSize(math.MaxInt32), grpc.UnaryInterceptor(interceptor),
				grpc.StaticStreamWindowSize(Window), grpc.StaticConnWindowSize(Window))...)
		},
	})
}

// printDirectly undoes go-plugin's relay of standard output and error over gRPC. The relay's work
// and garbage would be charged to the solver that prints, or to the one after it.
func printDirectly() grpc.UnaryServerInterceptor {
	stdout, stderr := os.Stdout, os.Stderr
	restore := sync.OnceFunc(func() {
		os.Stdout, os.Stderr = stdout, stderr
		// go-plugin stops reading the real standard output at a line of 64 KiB, and the writer then blocks
		// for ever. C code and child processes write to the descriptor, so that is what has to change.
		nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		if err == nil {
			_ = unix.Dup2(int(nowhere.Fd()), unix.Stdout)
			nowhere.Close()
		}
	})
	return func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		restore()
		return handler(ctx, request)
	}
}

// PluginSet binds the contract to go-plugin. The worker's side passes nil.
func PluginSet(service pluginpb.PluginServer) goplugin.PluginSet {
	return goplugin.PluginSet{"solverfarm": binding{service: service}}
}

type binding struct {
	goplugin.NetRPCUnsupportedPlugin
	service pluginpb.PluginServer
}

func (b binding) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	pluginpb.RegisterPluginServer(server, b.service)
	return nil
}

func (binding) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pluginpb.NewPluginClient(conn), nil
}
