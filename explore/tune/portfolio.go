package tune

import (
	"path/filepath"
	"slices"

	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func (t *Tuning) portfolioSweep(members []*candidate) (*explore.Next, error) {
	spec := t.spec.Clone()
	spec.Path = t.request.Portfolio
	switch {
	case !t.isCommand:
		return nil, usage.Errorf("--portfolio needs a command: a sweep multiplies a plugin's settings, and cannot list combinations")
	case farmpb.RealPath(filepath.Dir(spec.Path)) != farmpb.RealPath(t.spec.Dir()):
		return nil, usage.Errorf("%s must be in the folder of %s, where the sweep's paths start", spec.Path, t.spec.Path)
	}
	var values []sweep.Value
	for _, c := range members {
		values = append(values, t.settingsOf(c.setting, t.label(c))[settingName]...)
	}
	spec.Settings[t.solver][settingName] = values
	return explore.NextOf("tune", spec)
}

func (t *Tuning) label(c *candidate) string {
	if c == t.search.incumbent && c.number != 0 {
		return "best"
	}
	return c.name()
}

// writePortfolio adds the default, as what the others are measured against.
func (t *Tuning) writePortfolio() ([]Setting, error) {
	members, initial := t.search.complementary(), t.search.candidates[0]
	if !slices.Contains(members, initial) {
		members = append(members, initial)
	}
	next, err := t.portfolioSweep(members)
	if err != nil {
		return nil, err
	}
	var settings []Setting
	for _, c := range members {
		settings = append(settings, t.describe(c))
	}
	return settings, next.Save()
}
