package space

import (
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

const defaultDigits = 4

var (
	iraceName      = lazy.Regexp(`^[\pL._][\pL\d._]*$`)
	iraceStart     = lazy.Regexp(`^[^\s{|]+\s+["']`)
	iraceParameter = lazy.Regexp(`^(\S+)\s+(` + quoted + `)\s*(\w+)(\s*,\s*log)?\s*\(((?:` + quoted + `|[^"'|])*)\)\s*(?:\|(.*))?$`)
	iraceItem      = lazy.Regexp(`(?:` + quoted + `|[^,])+`)
	iraceDigits    = lazy.Regexp(`^digits\s*=\s*([1-9]|1[0-5])$`)
	iraceKinds     = map[string]Kind{"c": Categorical, "o": Ordinal, "i": Integer, "r": Real}
)

// An iraceRest is the part of a parameter's line that may name later parameters.
type iraceRest struct {
	at        line
	bounds    []string
	condition string
}

func (s *Space) readIrace(lines []line) error {
	s.digits = defaultDigits
	var rests []iraceRest
	var forbidden []line
	section := ""
	for _, l := range lines {
		heading := strings.ToLower(l.text)
		switch {
		case heading == "[forbidden]" || heading == "[global]":
			section = heading
		case section == "[forbidden]":
			forbidden = append(forbidden, l)
		case section == "[global]":
			match := iraceDigits().FindStringSubmatch(l.text)
			if match == nil {
				return l.errorf("[global] takes only digits = N, with N from 1 to 15")
			}
			s.digits, _ = strconv.Atoi(match[1]) // The pattern has checked it.
		default:
			rest, err := s.addIraceParameter(l)
			if err != nil {
				return err
			}
			rests = append(rests, rest)
		}
	}
	for i, rest := range rests {
		err := s.finishIraceParameter(&s.Parameters[i], rest)
		if err != nil {
			return err
		}
	}
	s.Default = s.emptySetting()
	return s.forbid(forbidden)
}

func (s *Space) addIraceParameter(l line) (iraceRest, error) {
	match := iraceParameter().FindStringSubmatch(l.text)
	if match == nil {
		return iraceRest{}, l.errorf(`expected NAME "SWITCH" TYPE (VALUES), and perhaps | CONDITION`)
	}
	kind, known := iraceKinds[strings.ToLower(match[3])]
	p := Parameter{Name: match[1], prefix: unquote(match[2]), Kind: kind, Log: match[4] != ""}
	if !known || p.Log && !p.isNumeric() {
		return iraceRest{}, l.errorf("unknown type %q: write c, o, i, r, i,log or r,log", match[3]+match[4])
	}
	var items []string
	for _, item := range iraceItem().FindAllString(match[5], -1) {
		item = strings.TrimSpace(item)
		if unquote(item) == item && (item == "" || !p.isNumeric() && strings.ContainsAny(item, `"'()`)) {
			return iraceRest{}, l.errorf("the values of %s must be separated by commas, and an empty or odd one needs quotes", p.Name)
		}
		items = append(items, unquote(item))
	}
	rest := iraceRest{at: l, condition: match[6]}
	switch {
	case strings.HasSuffix(l.text, "|"):
		return rest, l.errorf("a condition must follow the |")
	case !p.isNumeric():
		p.Choices = items
	case len(items) != 2:
		return rest, l.errorf("%s needs a lower and an upper bound, such as (1, 10)", p.Name)
	default:
		rest.bounds = items
	}
	return rest, s.add(p, l)
}

func (s *Space) finishIraceParameter(p *Parameter, rest iraceRest) (err error) {
	if rest.condition != "" {
		condition, err := s.parseR(rest.condition, rest.at)
		if err != nil {
			return err
		}
		p.conditions = []expression{condition}
	}
	if !p.isNumeric() {
		return nil
	}
	p.low, err = s.parseR(rest.bounds[0], rest.at)
	if err != nil {
		return err
	}
	p.high, err = s.parseR(rest.bounds[1], rest.at)
	if err != nil {
		return err
	}
	return rest.at.wrap(p.checkBounds())
}

func (s *Space) forbid(lines []line) error {
	for _, l := range lines {
		rule, err := s.parseR(l.text, l)
		if err != nil {
			return err
		}
		s.forbidden = append(s.forbidden, rule)
	}
	return nil
}
