package space

import (
	"fmt"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/usage"
)

var tableCell = lazy.Regexp(quoted + `|\S+`)

// settleDefault applies the conditions to the defaults of a PCS file.
func (s *Space) settleDefault() error {
	if !slices.ContainsFunc(s.Default, func(value float64) bool { return !math.IsNaN(value) }) {
		return nil
	}
	for _, i := range s.order {
		if !s.Parameters[i].isActive(s.Default) {
			s.Default[i] = math.NaN()
		}
	}
	rule := s.forbiddenBy(s.Default)
	if rule != nil {
		return rule.at.errorf("this line forbids the default setting")
	}
	return nil
}

// readInitial reads irace's table of initial settings: the names, and then a row for each setting.
func (s *Space) readInitial(path string) error {
	lines, err := readLines(path)
	if err != nil {
		return err
	}
	if len(lines) < 2 {
		return usage.Errorf("%s needs a line with the parameters' names, and a line with their values", path)
	}
	names := tableCell().FindAllString(lines[0].text, -1)
	for i := range names {
		names[i] = unquote(names[i])
		if s.index(names[i]) < 0 {
			return lines[0].errorf("the first line must hold names, separated by spaces: %w", s.unknown(names[i]))
		}
		if slices.Contains(names[:i], names[i]) {
			return lines[0].errorf("%s is named twice", names[i])
		}
	}
	var settings []Setting
	for _, l := range lines[1:] {
		setting, err := s.parseRow(names, tableCell().FindAllString(l.text, -1))
		if err != nil {
			return l.wrap(err)
		}
		settings = append(settings, setting)
	}
	s.Default, s.Initial = settings[0], settings[1:]
	return nil
}

var rowNumber = lazy.Regexp(`^"?\d+"?$`)

func (s *Space) parseRow(names, cells []string) (Setting, error) {
	if len(cells) == len(names)+1 && rowNumber().MatchString(cells[0]) { // R numbers the rows that it writes.
		cells = cells[1:]
	}
	if len(cells) != len(names) {
		return nil, fmt.Errorf("there are %d values for %d names", len(cells), len(names))
	}
	setting := s.emptySetting()
	for _, i := range s.order {
		p := &s.Parameters[i]
		column := slices.Index(names, p.Name)
		given := column >= 0 && cells[column] != "NA" && cells[column] != "<NA>"
		var err error
		switch {
		case !p.isActive(setting):
		case given:
			setting[i], err = p.parseWithin(unquote(cells[column]), setting)
		case len(p.Choices) == 1:
			setting[i] = 0
		default:
			err = fmt.Errorf("%s is active, so it needs a value", p.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	rule := s.forbiddenBy(setting)
	if rule != nil {
		return nil, fmt.Errorf("this setting is forbidden by %s:%d", rule.at.path, rule.at.number)
	}
	return setting, nil
}
