package space

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

const quoted = `"[^"]*"|'[^']*'`

var rToken = lazy.Regexp(quoted + `|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?L?|[\pL._][\pL\d._]*|%[^%\s]*%|[=!<>]=|&&|\|\||\S`)

// rLevels lists R's binary operators from the loosest to the tightest. Negation lies just above the comparisons.
var rLevels = [][]string{{"|", "||"}, {"&", "&&"}, {"==", "!=", "<", "<=", ">", ">="}, {"+", "-"}, {"*", "/"}, {"%%", "%in%"}}

const comparisonLevel = 2

// An rParser reads the part of R in which irace's conditions, forbidden settings and bounds are written.
// It keeps its first error, and has no tokens left from then on.
type rParser struct {
	space  *Space
	tokens []string
	err    error
}

func (s *Space) parseR(text string, at line) (expression, error) {
	p := &rParser{space: s, tokens: rToken().FindAllString(text, -1)}
	parsed := p.binary(0)
	if len(p.tokens) > 0 {
		p.refuse(p.tokens[0])
	}
	parsed.at = at
	return parsed, at.wrap(p.err)
}

func (p *rParser) fail(err error) expression {
	if p.err == nil {
		p.err = err
	}
	p.tokens = nil
	return constant(missing)
}

func (p *rParser) refuse(token string) expression {
	if token == "" {
		return p.fail(errors.New("the expression ends too early"))
	}
	return p.fail(fmt.Errorf("the R expression uses %q, which is not supported", token))
}

func (p *rParser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *rParser) sees(tokens ...string) bool {
	return len(p.tokens) > 0 && slices.Contains(tokens, p.tokens[0])
}

func (p *rParser) expect(wanted string) {
	token := p.next()
	if token != wanted {
		p.refuse(token)
	}
}

func (p *rParser) binary(level int) expression {
	if level == len(rLevels) {
		return p.operand()
	}
	left := p.binary(level + 1)
	for p.sees(rLevels[level]...) {
		operator := p.next()
		if operator == "%in%" {
			left = isAmong(left, p.vector())
		} else {
			left = combine(operator, left, p.binary(level+1))
		}
	}
	return left
}

func (p *rParser) vector() []expression {
	if len(p.tokens) < 2 || p.tokens[0] != "c" || p.tokens[1] != "(" {
		return []expression{p.operand()}
	}
	p.next()
	return p.arguments()
}

func (p *rParser) arguments() []expression {
	p.expect("(")
	list := []expression{p.binary(0)}
	for p.sees(",") {
		p.next()
		list = append(list, p.binary(0))
	}
	p.expect(")")
	return list
}

func (p *rParser) operand() expression {
	token := p.next()
	number, notNumber := strconv.ParseFloat(strings.TrimSuffix(token, "L"), 64)
	switch {
	case token == "(":
		inner := p.binary(0)
		p.expect(")")
		return inner
	case token == "!":
		return apply(not, p.binary(comparisonLevel))
	case token == "-":
		return combine("-", constant(value{}), p.operand())
	case unquote(token) != token:
		return constant(textValue(unquote(token)))
	case p.sees("("):
		return p.call(token)
	case p.space.index(token) >= 0:
		return p.space.variable(p.space.index(token))
	case token == "TRUE" || token == "FALSE":
		return constant(truth(token == "TRUE"))
	case notNumber == nil:
		return constant(value{number: number})
	case iraceName().MatchString(token):
		return p.fail(p.space.unknown(token))
	}
	return p.refuse(token)
}

func (p *rParser) call(name string) expression {
	takesSeveral := name == "min" || name == "max"
	if !takesSeveral && functions[name] == nil {
		return p.refuse(name + "()")
	}
	arguments := p.arguments()
	if !takesSeveral && len(arguments) > 1 {
		return p.refuse(name + "() with several arguments")
	}
	if !takesSeveral {
		return apply(functions[name], arguments[0])
	}
	result := arguments[0]
	for _, argument := range arguments[1:] {
		result = combine(name, result, argument)
	}
	return result
}

func unquote(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}
