package space

import (
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

const pcsWord = `[^\s{}\[\],|=]+`

var (
	pcsChoices = lazy.Regexp(`^(` + pcsWord + `)\s*(?i:\s(categorical|ordinal))?\s*\{([^{}]*)\}\s*\[([^\[\]]*)\]$`)
	pcsRange   = lazy.Regexp(`^(` + pcsWord + `)\s*(?i:\s(integer|real))?\s*\[([^\[\],]*),([^\[\],]*)\]\s*\[([^\[\]]*)\]\s*(?i:(log|il|li|i|l))?$`)
	pcsChild   = lazy.Regexp(`^(` + pcsWord + `)\s*\|(.*)$`)
	pcsAmong   = lazy.Regexp(`^(` + pcsWord + `)\s+in\s*\{([^{}]*)\}$`)
	pcsCompare = lazy.Regexp(`^(` + pcsWord + `?)\s*(==|!=|<|>)\s*(` + pcsWord + `)$`)
	pcsHeading = lazy.Regexp(`^(?i:conditionals?|conditions|forbidden):$`)
)

// readPCS takes the text that goes before each value, in which {name} stands for the parameter's.
func (s *Space) readPCS(lines []line, prefix string) error {
	var rules, declarations []line
	var defaults []string
	for _, l := range lines {
		switch {
		case pcsHeading().MatchString(l.text):
		case strings.HasPrefix(l.text, "{") || pcsChild().MatchString(l.text):
			rules = append(rules, l)
		default:
			p, initial, err := parsePCSParameter(l.text)
			if err != nil {
				return l.wrap(err)
			}
			p.prefix = strings.ReplaceAll(prefix, "{name}", p.Name)
			err = s.add(p, l)
			if err != nil {
				return err
			}
			defaults, declarations = append(defaults, initial), append(declarations, l)
		}
	}
	for i, text := range defaults {
		initial, err := s.Parameters[i].parseWithin(text, nil)
		if err != nil {
			return declarations[i].errorf("the default is not allowed: %w", err)
		}
		s.Default = append(s.Default, initial)
	}
	for _, l := range rules {
		err := s.addPCSRule(l)
		if err != nil {
			return l.wrap(err)
		}
	}
	return nil
}

func parsePCSParameter(text string) (p Parameter, initial string, err error) {
	if match := pcsChoices().FindStringSubmatch(text); match != nil {
		p = Parameter{Name: match[1], Choices: splitTrimmed(match[3], ",")}
		if strings.EqualFold(match[2], "ordinal") {
			p.Kind = Ordinal
		}
		if slices.Contains(p.Choices, "") {
			return p, "", fmt.Errorf("%s has an empty value", p.Name)
		}
		return p, strings.TrimSpace(match[4]), nil
	}
	match := pcsRange().FindStringSubmatch(text)
	if match == nil {
		return p, "", fmt.Errorf(`expected NAME {VALUES} [DEFAULT] or NAME [LOW, HIGH] [DEFAULT] as in PCS, or NAME "SWITCH" TYPE (VALUES) as in irace`)
	}
	flags := strings.ToLower(match[6])
	p = Parameter{Name: match[1], Kind: Real, Log: strings.Contains(flags, "l")}
	if strings.EqualFold(match[2], "integer") || strings.Contains(flags, "i") {
		p.Kind = Integer
	}
	low, err := p.parse(strings.TrimSpace(match[3]))
	if err != nil {
		return p, "", err
	}
	high, err := p.parse(strings.TrimSpace(match[4]))
	if err != nil {
		return p, "", err
	}
	p.low, p.high = constant(value{number: low}), constant(value{number: high})
	return p, strings.TrimSpace(match[5]), p.checkBounds()
}

func (s *Space) addPCSRule(l line) error {
	if strings.HasPrefix(l.text, "{") {
		return s.addPCSForbidden(l)
	}
	match := pcsChild().FindStringSubmatch(l.text)
	child := s.index(match[1])
	if child < 0 {
		return s.unknown(match[1])
	}
	condition := constant(truth(false))
	for _, alternative := range splitTrimmed(match[2], "||") {
		all, err := s.allOf(splitTrimmed(alternative, "&&"))
		if err != nil {
			return err
		}
		condition = combine("|", condition, all)
	}
	condition.at = l
	s.Parameters[child].conditions = append(s.Parameters[child].conditions, condition)
	return nil
}

var pcsAssignment = lazy.Regexp(`^([^=]*[^=!<>])=([^=]+)$`)

func (s *Space) addPCSForbidden(l line) error {
	inner, closed := strings.CutSuffix(l.text[1:], "}")
	clauses := splitTrimmed(inner, ",")
	for i, clause := range clauses {
		if !closed || !pcsAssignment().MatchString(clause) {
			return fmt.Errorf("expected a forbidden setting such as {a=1, b=off}")
		}
		clauses[i] = strings.Replace(clause, "=", "==", 1)
	}
	rule, err := s.allOf(clauses)
	rule.at = l
	s.forbidden = append(s.forbidden, rule)
	return err
}

func (s *Space) allOf(clauses []string) (expression, error) {
	all := constant(truth(true))
	for _, clause := range clauses {
		parsed, err := s.parseClause(clause)
		if err != nil {
			return all, err
		}
		all = combine("&", all, parsed)
	}
	return all, nil
}

// parseClause compares choices by their positions, which is the order of an ordinal parameter.
func (s *Space) parseClause(clause string) (expression, error) {
	var name, operator string
	var texts []string
	among, compared := pcsAmong().FindStringSubmatch(clause), pcsCompare().FindStringSubmatch(clause)
	switch {
	case among != nil:
		name, operator, texts = among[1], "==", splitTrimmed(among[2], ",")
	case compared != nil:
		name, operator, texts = compared[1], compared[2], compared[3:]
	default:
		return expression{}, fmt.Errorf("expected NAME in {VALUES}, or NAME and a value with ==, !=, < or > between, but found %q", clause)
	}
	parent := s.index(name)
	if parent < 0 {
		return expression{}, s.unknown(name)
	}
	if s.Parameters[parent].Kind == Categorical && (operator == "<" || operator == ">") {
		return expression{}, fmt.Errorf("the values of %s have no order: declare it ordinal", name)
	}
	position := expression{evaluate: func(setting Setting) value { return value{number: setting[parent]} }, uses: []int{parent}}
	parsed := constant(truth(false))
	for _, text := range texts {
		number, err := s.Parameters[parent].parse(text)
		if err != nil {
			return parsed, err
		}
		parsed = combine("|", parsed, combine(operator, position, constant(value{number: number})))
	}
	return parsed, nil
}

func splitTrimmed(text, separator string) []string {
	parts := strings.Split(text, separator)
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts
}
