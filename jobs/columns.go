package jobs

import (
	"maps"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// makeColumns gives the sweep one column per solver and choice of settings.
func (l *loader) makeColumns() error {
	f := l.spec
	if len(f.Solvers) == 0 {
		return l.errorf("solvers", `the file must list solvers, such as solvers = ["hipr", "pseudoflow"]`)
	}
	for i, name := range f.Solvers {
		if slices.Contains(f.Solvers[:i], name) {
			return l.errorf("solvers", "the solver %q is listed twice", name)
		}
		if err := l.addSolver(name); err != nil {
			return err
		}
	}
	for _, name := range f.NeverCut {
		if !slices.Contains(f.Solvers, name) {
			return l.wrap("never_cut", usage.Unknown("solver", name, f.Solvers))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Settings)) {
		if _, _, err := l.solver(name); err != nil {
			return l.wrap("settings."+name, err)
		}
	}
	if columns := len(l.sweep.Columns); columns > maxColumns || columns*f.Runs > maxRunsPerJob {
		return l.errorf("solvers", "%d columns of %d runs are too many: the limits are %d columns and %d runs an instance",
			columns, f.Runs, maxColumns, maxRunsPerJob)
	}
	l.markUnchecked()
	return l.checkTimings()
}

func (l *loader) solver(name string) (*provider, *pluginpb.Solver, error) {
	return lookUp(l, "solver", name, func(p *provider) []*pluginpb.Solver { return p.solvers })
}

func (l *loader) addSolver(name string) error {
	by, solver, err := l.solver(name)
	if err == nil {
		err = checkName("solver", name)
	}
	if err != nil {
		return l.wrap("solvers", err)
	}
	variants, err := l.variants(solver)
	if err != nil {
		return err
	}
	timing, counters, exempt := farmpb.Timing_SOLVE, solver.Counters, false
	switch table := l.spec.Commands[name]; {
	case by == l.commands && table.Seconds != "" && l.spec.Timing != "process":
		timing, exempt = farmpb.Timing_REPORTED, !checked(table)
	case by == l.commands:
		timing, exempt = farmpb.Timing_PROCESS, !checked(table)
	case l.spec.Timing == "process":
		l.runAsCommand(by, name)
		timing, counters, by = farmpb.Timing_PROCESS, nil, l.commands
	}
	for _, variant := range variants {
		column := &farmpb.Column{
			Name: name + variant.suffix, Provider: l.use(by), Solver: name, Version: solver.Version, Settings: variant.settings,
			Counters: counters, Timing: timing, Exempt: exempt, NeverCut: slices.Contains(l.spec.NeverCut, name),
		}
		if slices.ContainsFunc(l.sweep.Columns, func(c *farmpb.Column) bool { return c.Name == column.Name }) {
			return l.errorf("settings."+name, "two columns would be named %q", column.Name)
		}
		column.Key = columnKey(l.sweep, column, variant.identity)
		l.sweep.Columns = append(l.sweep.Columns, column)
	}
	return nil
}

// runAsCommand starts a plugin anew for every run, so that its time is a whole process's.
func (l *loader) runAsCommand(by *provider, name string) {
	arguments := []string{"", host.BuiltinRole}
	if plugin := by.config.GetPlugin(); plugin != nil {
		arguments = plugin.Arguments
	}
	once := plugins.OnceArguments(l.sweep.Problem, name, slices.Sorted(maps.Keys(l.spec.Settings[name])))
	config := l.commands.config.GetCommands()
	config.Solvers = append(config.Solvers, &farmpb.SolverCommand{
		Name: name, Objective: plugins.OnceObjective, OutputLimit: defaultOutputLimit,
		Program: &farmpb.Program{Arguments: slices.Concat(arguments, once), Links: by.config.GetPlugin().GetLinks()},
	})
}

// variant is one choice of a solver's settings. The suffix names those that vary.
type variant struct {
	suffix   string
	settings map[string]string
	identity digest
}

func (l *loader) variants(solver *pluginpb.Solver) ([]variant, error) {
	variants := []variant{{settings: map[string]string{}}}
	table := l.spec.Settings[solver.Name]
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key, values := "settings."+solver.Name+"."+name, table[name]
		if !slices.Contains(solver.Settings, name) {
			return nil, l.wrap(key, usage.Unknown("setting of "+solver.Name, name, solver.Settings))
		}
		if len(values) == 0 || len(values)*len(variants) > maxColumns {
			return nil, l.errorf(key, "the settings of %s must give from 1 to %d columns", solver.Name, maxColumns)
		}
		var product []variant
		for _, earlier := range variants {
			for _, value := range values {
				text := value.Text
				resolved, identity, err := l.argument(text)
				if err != nil {
					return nil, l.wrap(key, err)
				}
				next := variant{earlier.suffix, maps.Clone(earlier.settings), slices.Clone(earlier.identity).text(name, identity)}
				if next.settings[name] = resolved; len(values) > 1 {
					next.suffix += "_" + name + "=" + strings.Join(strings.Fields(text), "_")
				}
				product = append(product, next)
			}
		}
		variants = product
	}
	return variants, nil
}

// markUnchecked finds the columns that nothing checks: no certificate, no validator and no second solver.
func (l *loader) markUnchecked() {
	agreed := !l.sweep.ByObjective && l.sweep.ComparesSolvers()
	for _, column := range l.sweep.Columns {
		column.Validated = l.spec.Validator != nil && l.sweep.Providers[column.Provider] == l.commands.config
		certified := l.sweep.Certifies && (!l.sweep.ByObjective || column.Provider == 0)
		column.Unchecked = column.Exempt || !column.Validated && !certified && !agreed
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
