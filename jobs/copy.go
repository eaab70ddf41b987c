package jobs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// inCopy marks an absolute path as one that a worker looks up in its copy. It still leads to the original.
func inCopy(path string) string { return "/." + path }

var copyMark = lazy.Regexp(`(^|[=:])/\./`)

// Copy is a folder that holds the files of a sweep's programs under their absolute paths.
// They keep their places relative to each other, so that a program finds its libraries and modules.
type Copy struct {
	sweep      *farmpb.Sweep
	root, self string
	files      map[string]bool
}

// NewCopy describes the copy at root. self is the path of this executable.
func NewCopy(sweep *farmpb.Sweep, root, self string) *Copy {
	c := &Copy{sweep: sweep, root: root, self: self, files: map[string]bool{}}
	for _, file := range sweep.Files {
		if !file.Installed && !file.Folder {
			c.files[file.Path] = true
		}
	}
	return c
}

// Path returns where the copy of a file belongs.
func (c *Copy) Path(original string) string {
	return filepath.Join(c.root, filepath.Join("/", original))
}

// Argument points an argument at the copies of the files that it names.
func (c *Copy) Argument(text string) string {
	for _, start := range []int{0, strings.Index(text, "=/") + 1, strings.LastIndex(text, "=") + 1} {
		if c.files[text[start:]] {
			return text[:start] + c.Path(text[start:])
		}
	}
	return c.marked(text)
}

func (c *Copy) marked(text string) string {
	return copyMark().ReplaceAllStringFunc(text, func(mark string) string { return strings.TrimSuffix(mark, "/./") + c.root + "/" })
}

// Provider returns a provider whose programs use the copy, and have their secrets.
func (c *Copy) Provider(provider *farmpb.Provider) *farmpb.Provider {
	provider = proto.CloneOf(provider)
	for _, program := range programsOf(provider) {
		for i, argument := range program.Arguments {
			program.Arguments[i] = c.Argument(argument)
		}
		if program.Arguments[0] == "" {
			program.Arguments[0] = c.self
		}
		for name, target := range program.Links {
			program.Links[name] = c.Argument(target)
		}
		for i, entry := range program.Environment {
			program.Environment[i] = c.marked(entry)
		}
		for _, name := range program.Inherit {
			program.Secrets = append(program.Secrets, append([]byte(name+"="), c.sweep.Inherited[name]...))
		}
	}
	return provider
}

// WatchedProvider is [Copy.Provider] for timed runs, whose commands are watched for late files.
func (c *Copy) WatchedProvider(provider *farmpb.Provider) *farmpb.Provider {
	provider = c.Provider(provider)
	commands := provider.GetCommands()
	if commands != nil && len(c.sweep.Traces) > 0 {
		commands.Watching = &farmpb.Watching{
			Root: c.root, Folder: c.sweep.Folder, Files: c.sweep.Files, Probes: c.sweep.Probes, Traces: c.sweep.Traces, Runs: c.sweep.Runs,
		}
	}
	return provider
}

// Environment returns a program's own variables as NAME=value, with the inherited ones.
func (c *Copy) Environment(program *farmpb.Program) []string {
	environment := slices.Clone(program.Environment)
	for _, name := range program.Inherit {
		environment = append(environment, name+"="+string(c.sweep.Inherited[name]))
	}
	return environment
}

func programsOf(provider *farmpb.Provider) []*farmpb.Program {
	commands := provider.GetCommands()
	all := []*farmpb.Program{provider.GetPlugin(), commands.GetFeatures().GetProgram(), commands.GetValidator()}
	for _, solver := range commands.GetSolvers() {
		all = append(all, solver.Program)
	}
	for _, generator := range commands.GetGenerators() {
		all = append(all, generator.Program)
	}
	var programs []*farmpb.Program
	for _, program := range all {
		if len(program.GetArguments()) > 0 {
			programs = append(programs, program)
		}
	}
	return programs
}

// Launch says how to start a provider that [Copy.Provider] has returned. The commands plugin reads its
// configuration from a file in folder, and gives commands copies of their own of the other files there.
func (c *Copy) Launch(provider *farmpb.Provider, folder string) (host.Launch, error) {
	launch := host.Launch{Arguments: []string{c.self, host.BuiltinRole}, Environment: host.OwnEnvironment()}
	if provider.Kind == nil {
		return launch, nil
	}
	launch.Secrets = c.sweep.Secrets()
	plugin := provider.GetPlugin()
	if plugin != nil {
		launch.Arguments, launch.Links, launch.Environment = plugin.Arguments, plugin.Links, c.Environment(plugin)
		return launch, nil
	}
	config, err := proto.Marshal(provider.GetCommands())
	if err != nil {
		return launch, err
	}
	path := filepath.Join(folder, "commands")
	launch.Arguments, launch.StartsCommands = []string{c.self, host.CommandsRole, path}, true
	return launch, os.WriteFile(path, config, 0o600)
}
