package tune

import (
	"path/filepath"
	"slices"

	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	portfolioSize = 4
	// clearShare is how much of the others' cost a setting may have on an instance, to count as better there. Twins of a
	// chosen setting would otherwise be chosen for their luck.
	clearShare = 0.7
)

// complementary starts with the incumbent, and adds the setting that most lowers the cost of the best pick on each
// instance, as Hydra does (Xu, Hoos and Leyton-Brown 2010). Unlike Hydra it chooses among the settings of one search, and
// counts an instance that a setting has not finished as no gain.
func (s *search) complementary() []*candidate {
	chosen := []*candidate{s.incumbent}
	for len(chosen) < portfolioSize {
		var best *candidate
		most := 0.0
		for _, c := range s.candidates {
			gain := s.gainOver(chosen, c)
			if c.wrong == nil && gain > most {
				best, most = c, gain
			}
		}
		if best == nil {
			break
		}
		chosen = append(chosen, best)
	}
	return chosen
}

func (s *search) gainOver(chosen []*candidate, c *candidate) float64 {
	gain := 0.0
	for instance := range s.instances {
		if !c.hasFinished(instance) || !s.incumbent.hasFinished(instance) {
			continue
		}
		var costs []float64
		for _, member := range chosen {
			if member.hasFinished(instance) {
				costs = append(costs, s.cost(member.runs[instance]))
			}
		}
		own, others := s.cost(c.runs[instance]), slices.Min(costs)
		if own < clearShare*others {
			gain += others - own
		}
	}
	return gain
}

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
