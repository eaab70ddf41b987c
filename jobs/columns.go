package jobs

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// maxWidths lets the coordinator keep what a job lacks in one word.
const maxWidths = 32

// makeColumns gives the sweep one column per solver and choice of settings and cores.
func (l *loader) makeColumns() error {
	err := l.checkSolverNames()
	if err != nil {
		return err
	}
	l.sweep.ByWall = l.sweep.ByWall || l.spec.Measure == "" && slices.ContainsFunc(l.spec.Solvers, l.hasSeveralCores)
	for _, name := range l.spec.Solvers {
		err := l.addSolver(name)
		if err != nil {
			return err
		}
	}
	if len(l.sweep.Widths()) > maxWidths {
		return l.errorf("cores", "a sweep can have at most %d different values of cores", maxWidths)
	}
	return l.checkTimings()
}

func (l *loader) checkSolverNames() error {
	solvers := l.spec.Solvers
	if len(solvers) == 0 {
		return l.errorf("solvers", `the file must list solvers, such as solvers = ["hipr", "pseudoflow"]`)
	}
	for i, name := range solvers {
		_, _, err := l.solver(name)
		err = cmp.Or(err, checkName("solver", name))
		if err != nil {
			return l.wrap("solvers", err)
		}
		if slices.Contains(solvers[:i], name) {
			return l.errorf("solvers", "the solver %q is listed twice", name)
		}
	}
	for _, name := range l.spec.NeverCut {
		if !slices.Contains(solvers, name) {
			return l.wrap("never_cut", usage.Unknown("solver", name, solvers))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.spec.Settings)) {
		_, _, err := l.solver(name)
		if err != nil {
			return l.wrap("settings."+name, err)
		}
	}
	return nil
}

func (l *loader) solver(name string) (*provider, *pluginpb.Solver, error) {
	return lookUp(l, "solver", name, func(p *provider) []*pluginpb.Solver { return p.solvers })
}

func (l *loader) coresOf(solver string) []int {
	if own := l.spec.Commands[solver].Cores; own != nil {
		return own
	}
	if l.spec.Cores != nil {
		return l.spec.Cores
	}
	return []int{1}
}

func (l *loader) hasSeveralCores(solver string) bool {
	return slices.ContainsFunc(l.coresOf(solver), func(count int) bool { return count > 1 })
}

func (l *loader) addSolver(name string) error {
	by, solver, err := l.solver(name)
	if err != nil {
		return err
	}
	variants, err := l.variants(solver, l.coresOf(name))
	if err != nil {
		return err
	}
	if total := len(l.sweep.Columns) + len(variants); total > maxColumns || total*int(l.sweep.Runs) > maxRunsPerJob {
		return l.errorf("solvers", "%d columns of %d runs are too many: the limits are %d columns and %d runs an instance",
			total, l.sweep.Runs, maxColumns, maxRunsPerJob)
	}
	var columns []*farmpb.Column
	if by == l.commands {
		columns, err = l.commandColumns(name, variants)
	} else {
		columns, err = l.pluginColumns(by, solver, variants)
	}
	if err != nil {
		return err
	}
	for i, column := range columns {
		column.Name, column.Solver = variants[i].name, name
		column.NeverCut = slices.Contains(l.spec.NeverCut, name)
		if variants[i].cores > 1 {
			column.Cores = uint32(variants[i].cores)
		}
		if slices.ContainsFunc(l.sweep.Columns, func(other *farmpb.Column) bool { return other.Name == column.Name }) {
			return l.errorf("settings."+name, "two columns would be named %q", column.Name)
		}
		l.settings[column.Name] = variants[i].identity()
		l.sweep.Columns = append(l.sweep.Columns, column)
	}
	return nil
}

// pluginColumns makes a column for each variant of a built-in solver or a plugin's.
func (l *loader) pluginColumns(by *provider, solver *pluginpb.Solver, variants []variant) ([]*farmpb.Column, error) {
	var command *farmpb.SolverCommand
	if l.timesProcesses {
		command = l.runAsCommand(by, solver.Name)
	}
	var columns []*farmpb.Column
	for _, v := range variants {
		column := &farmpb.Column{Version: solver.Version, Settings: v.texts(), Seeded: true}
		if command != nil {
			column.Provider, column.Timing, column.Reading = l.use(l.commands), farmpb.Timing_PROCESS, l.readingOf(command)
		} else {
			column.Provider, column.Timing, column.Counters = l.use(by), farmpb.Timing_SOLVE, solver.Counters
		}
		for _, name := range slices.Sorted(maps.Keys(v.settings)) {
			err := l.setPluginSetting(column, name, v.settings[name])
			if err != nil {
				return nil, l.wrap("settings."+solver.Name+"."+name, err)
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// setPluginSetting gives a plugin the path of a setting's file, and adds the file's content to the column's version.
func (l *loader) setPluginSetting(column *farmpb.Column, name string, value sweep.Value) error {
	if value.Arguments != nil {
		return errors.New("only a command's setting can be a list of arguments")
	}
	if value.File == "" {
		return nil
	}
	path, err := l.settingFile(value)
	if err != nil {
		return err
	}
	resolved, identity, err := l.argument(path)
	column.Settings[name] = resolved
	column.Version = digest{}.text(column.Version, name, identity).version()
	return err
}

// runAsCommand starts a plugin anew for every run, so that its time is a whole process's.
func (l *loader) runAsCommand(by *provider, name string) *farmpb.SolverCommand {
	program := &farmpb.Program{Arguments: []string{"", host.BuiltinRole}}
	if plugin := by.config.GetPlugin(); plugin != nil {
		program = proto.CloneOf(plugin)
	}
	settings := slices.Sorted(maps.Keys(l.spec.Settings[name]))
	program.Arguments = append(program.Arguments, plugins.OnceArguments(l.sweep.Problem, name, settings)...)
	command := &farmpb.SolverCommand{Name: name, Program: program, Objective: plugins.OnceObjective, OutputLimit: defaultOutputLimit}
	config := l.commands.config.GetCommands()
	config.Solvers = append(config.Solvers, command)
	return command
}

// markUnchecked finds the columns that nothing checks: no certificate, no validator, no known answers and no second solver.
func (l *loader) markUnchecked(allAnswersKnown bool) {
	compared := !l.sweep.ByObjective && (l.sweep.ComparesSolvers() || allAnswersKnown)
	for _, column := range l.sweep.Columns {
		column.Validated = l.spec.Validator != nil && l.sweep.Providers[column.Provider] == l.commands.config
		certified := l.sweep.Certifies && (!l.sweep.ByObjective || column.Provider == 0)
		column.Unchecked = column.Exempt || !column.Validated && !certified && !compared
	}
}

func (l *loader) checkTimings() error {
	var whole, solve []string
	for _, column := range l.sweep.Columns {
		if column.Timing == farmpb.Timing_PROCESS {
			whole = append(whole, column.Name)
		} else {
			solve = append(solve, column.Name)
		}
	}
	if len(whole) == 0 || len(solve) == 0 || l.sweep.ByObjective {
		return nil
	}
	return l.errorf("solvers", "these times cannot be compared: %s would be timed as a whole process, start-up and parsing included, "+
		"but %s around the solve only. Either let each command report its own time, with seconds = 'PATTERN' "+
		`(plugins/command/solverfarm.h prints it for C and C++), or set timing = "process" at the top of the file to time all as processes`,
		strings.Join(whole, ", "), strings.Join(solve, ", "))
}
