package command

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Serve answers a worker until it is done with the plugin. The file at configPath holds an encoded
// [farmpb.Commands], and open reads an input file, decompressing it if need be. The other files
// below configPath's folder are the sweep's programs, of which commands get copies.
func Serve(configPath string, open func(path string) (io.ReadCloser, error)) error {
	data, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	config := &farmpb.Commands{}
	err = proto.Unmarshal(data, config)
	if err != nil {
		return fmt.Errorf("%s: %w", configPath, err)
	}
	dir, err := os.MkdirTemp("", "commands")
	if err != nil {
		return err
	}
	defer host.RemoveAll(dir)
	dir, err = filepath.EvalSymlinks(dir) // The watcher compares paths.
	if err != nil {
		return err
	}
	files := newCopies(filepath.Join(dir, "programs"))
	err = files.addTree(filepath.Dir(configPath), configPath)
	if err != nil {
		return err
	}
	s, err := newServer(config, dir, files, open)
	if err != nil {
		return err
	}
	plugins.ServeService(s)
	return nil
}

type server struct {
	pluginpb.UnimplementedPluginServer
	config   *farmpb.Commands
	dir      string
	open     func(path string) (io.ReadCloser, error)
	progress *plugins.Progress
	// supervisor runs solvers. helpers runs all else, in another folder, since a validator reads what a solver left.
	supervisor, helpers *supervisor
	signals             chan os.Signal
	files               *copies
	solvers             map[string]*solver
	generators          map[string]generator
	features            *program
	validator           *program
	instances           []*instance
}

func newServer(config *farmpb.Commands, dir string, files *copies, open func(string) (io.ReadCloser, error)) (*server, error) {
	s := &server{config: config, dir: dir, files: files, open: open, solvers: map[string]*solver{}, generators: map[string]generator{}}
	s.signals = make(chan os.Signal, 1)
	signal.Notify(s.signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR1)
	var err error
	s.progress, err = plugins.OpenProgress(os.Getenv(plugins.ProgressVariable))
	if err != nil {
		return nil, err
	}
	watcher := newWatcher(config.Watching, files)
	s.supervisor, err = newSupervisor(filepath.Join(dir, "work"), watcher)
	if err != nil {
		return nil, err
	}
	s.helpers, err = newSupervisor(filepath.Join(dir, "helper"), watcher)
	if err != nil {
		return nil, err
	}
	for _, command := range config.Solvers {
		s.solvers[command.Name], err = newSolver(command, s.program(command.Program))
		if err != nil {
			return nil, fmt.Errorf("the command %s: %w", command.Name, err)
		}
	}
	for _, command := range config.Generators {
		s.generators[command.Name] = generator{s.program(command.Program), command.Parameters}
	}
	s.features, s.validator = s.program(config.Features.GetProgram()), s.program(config.Validator)
	return s, nil
}

// program returns nil for a command that the sweep does not have.
func (s *server) program(config *farmpb.Program) *program {
	if len(config.GetArguments()) == 0 {
		return nil
	}
	return newProgram(config, s.files, s.config.Watching)
}

// Describe lists the solvers with their floors. The rest is in the sweep, which the worker has.
func (s *server) Describe(context.Context, *pluginpb.DescribeRequest) (*pluginpb.Description, error) {
	processFloor, spanFloor := s.processFloor([]string{"true"}), median(51, func() time.Duration {
		started := proc.CPUTime()
		return proc.CPUTime() - started
	})
	description := &pluginpb.Description{}
	for _, command := range s.config.Solvers {
		floor := processFloor
		if command.Seconds != "" {
			floor = spanFloor
		} else if idle := plugins.OnceIdle(command.Program.GetArguments()); len(idle) > 0 {
			floor = s.processFloor(idle)
		}
		description.Solvers = append(description.Solvers,
			&pluginpb.Solver{Name: command.Name, Problem: s.config.Problem, FloorNanos: floor.Nanoseconds()})
	}
	return description, nil
}

// processFloor returns what a command that does nothing reads, or 0 on a system without it.
func (s *server) processFloor(arguments []string) time.Duration {
	path, err := exec.LookPath(arguments[0])
	if err != nil {
		return 0
	}
	return median(5, func() time.Duration {
		idle, err := s.supervisor.run(task{arguments: append([]string{path}, arguments[1:]...)})
		if err != nil {
			return 0
		}
		defer idle.close()
		return idle.Ending.CPU
	})
}

func median(count int, measure func() time.Duration) time.Duration {
	readings := make([]time.Duration, count)
	for i := range readings {
		readings[i] = measure()
	}
	slices.Sort(readings)
	return readings[count/2]
}
