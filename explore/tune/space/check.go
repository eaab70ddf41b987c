package space

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// largestBound keeps whole numbers exact.
const largestBound = 1 << 53

func (p *Parameter) parse(text string) (float64, error) {
	if !p.isNumeric() {
		position := slices.Index(p.Choices, text)
		if position < 0 {
			return 0, usage.Unknown("value of "+p.Name, text, p.Choices)
		}
		return float64(position), nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%s takes a number, not %q", p.Name, text)
	}
	if p.Kind == Integer && number != math.Trunc(number) {
		return 0, fmt.Errorf("%s takes a whole number, not %s", p.Name, text)
	}
	return number, nil
}

// parseWithin also checks the range, which may depend on the setting's other values.
func (p *Parameter) parseWithin(text string, setting Setting) (float64, error) {
	number, err := p.parse(text)
	low, high := p.bounds(setting)
	if err == nil && !(low <= number && number <= high) {
		err = fmt.Errorf("%s = %s is outside its range, %s to %s", p.Name, text, formatNumber(low), formatNumber(high))
	}
	return number, err
}

// checkBounds leaves bounds that depend on other parameters to the drawing of settings.
func (p *Parameter) checkBounds() error {
	if len(p.low.uses)+len(p.high.uses) > 0 {
		return nil
	}
	low, high := p.low.evaluate(nil).number, p.high.evaluate(nil).number
	switch {
	case !(math.Abs(low) <= largestBound && math.Abs(high) <= largestBound):
		return fmt.Errorf("the bounds of %s must be numbers within ±2^53", p.Name)
	case low > high:
		return fmt.Errorf("the lower bound of %s is above its upper bound", p.Name)
	case p.Kind == Integer && (low != math.Trunc(low) || high != math.Trunc(high)):
		return fmt.Errorf("the bounds of %s must be whole numbers", p.Name)
	case p.Log && low <= 0:
		return fmt.Errorf("%s has a logarithmic scale, so its bounds must be above 0", p.Name)
	}
	return nil
}

func (s *Space) sortByDependence() error {
	sorted := make([]bool, len(s.Parameters))
	var visit func(parameter int, path []int) error
	visit = func(parameter int, path []int) error {
		if sorted[parameter] {
			return nil
		}
		p := &s.Parameters[parameter]
		path = append(path, parameter)
		for _, e := range slices.Concat(p.conditions, []expression{p.low, p.high}) {
			for _, parent := range e.uses {
				if slices.Contains(path, parent) {
					return s.cycleError(e.at, append(path[slices.Index(path, parent):], parent))
				}
				err := visit(parent, path)
				if err != nil {
					return err
				}
			}
		}
		sorted[parameter] = true
		s.order = append(s.order, parameter)
		return nil
	}
	for parameter := range s.Parameters {
		err := visit(parameter, nil)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Space) cycleError(at line, cycle []int) error {
	var names []string
	for _, parameter := range cycle {
		names = append(names, s.Parameters[parameter].Name)
	}
	return at.errorf("the conditions form a cycle: %s", strings.Join(names, " depends on "))
}

// checkSomeAllowed draws settings, since the question is as hard as satisfiability. It blames the rule that forbade most.
func (s *Space) checkSomeAllowed() error {
	draws := max(200, 200_000/(len(s.Parameters)+len(s.forbidden)))
	rng := rand.New(rand.NewPCG(1, 1))
	counts := map[*expression]int{}
	var worst *expression
	for range draws {
		setting := s.fill(s.emptySetting(), rng)
		if setting == nil {
			continue
		}
		rule := s.forbiddenBy(setting)
		if rule == nil {
			return nil
		}
		counts[rule]++
		if counts[rule] > counts[worst] {
			worst = rule
		}
	}
	if worst != nil {
		return worst.at.errorf("every setting seems to be forbidden: all of %d random ones were, and most of them by this line", draws)
	}
	dependent := slices.IndexFunc(s.Parameters, func(p Parameter) bool { return len(p.low.uses)+len(p.high.uses) > 0 })
	return s.Parameters[dependent].low.at.errorf("a range that depends on other parameters was empty in each of %d random settings", draws)
}
