package space

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// A value is one of R's: a text, a number, or NA, which is the number NaN. Truth is 1 or 0.
type value struct {
	text   string
	isText bool
	number float64
}

var missing = value{number: math.NaN()}

func textValue(text string) value { return value{text: text, isText: true, number: math.NaN()} }

func truth(holds bool) value {
	if holds {
		return value{number: 1}
	}
	return value{}
}

func (v value) isMissing() bool { return !v.isText && math.IsNaN(v.number) }
func (v value) isTrue() bool    { return v.number != 0 && !math.IsNaN(v.number) }
func (v value) isFalse() bool   { return v.number == 0 }

func (v value) asText() string {
	if v.isText {
		return v.text
	}
	return formatNumber(v.number)
}

func (v value) asNumber() value {
	number, err := strconv.ParseFloat(v.asText(), 64)
	if err != nil {
		return missing
	}
	return value{number: number}
}

// An expression is a condition, a forbidden combination or a bound.
type expression struct {
	evaluate func(Setting) value
	// uses lists the parameters that it names.
	uses []int
	at   line
}

func (e expression) holds(setting Setting) bool { return e.evaluate(setting).isTrue() }

func constant(v value) expression { return expression{evaluate: func(Setting) value { return v }} }

func (s *Space) variable(parameter int) expression {
	evaluate := func(setting Setting) value {
		p := &s.Parameters[parameter]
		if p.isNumeric() || math.IsNaN(setting[parameter]) {
			return value{number: setting[parameter]}
		}
		return textValue(p.Choices[int(setting[parameter])])
	}
	return expression{evaluate: evaluate, uses: []int{parameter}}
}

func apply(function func(value) value, operand expression) expression {
	return expression{evaluate: func(s Setting) value { return function(operand.evaluate(s)) }, uses: operand.uses}
}

func combine(operator string, left, right expression) expression {
	operate := operators[operator]
	return expression{
		evaluate: func(s Setting) value { return operate(left.evaluate(s), right.evaluate(s)) },
		uses:     append(left.uses[:len(left.uses):len(left.uses)], right.uses...),
	}
}

// isAmong is R's %in%, which is never NA.
func isAmong(item expression, list []expression) expression {
	uses := slices.Clone(item.uses)
	for _, member := range list {
		uses = append(uses, member.uses...)
	}
	evaluate := func(s Setting) value {
		wanted := item.evaluate(s)
		return truth(slices.ContainsFunc(list, func(member expression) bool { return equal(wanted, member.evaluate(s)).isTrue() }))
	}
	return expression{evaluate: evaluate, uses: uses}
}

var equal = comparison(0)

var operators = map[string]func(a, b value) value{
	"|": either, "||": either, "&": both, "&&": both,
	"==": equal, "!=": comparison(-1, 1), "<": comparison(-1), "<=": comparison(-1, 0), ">": comparison(1), ">=": comparison(0, 1),
	"+":   arithmetic(func(a, b float64) float64 { return a + b }),
	"-":   arithmetic(func(a, b float64) float64 { return a - b }),
	"*":   arithmetic(func(a, b float64) float64 { return a * b }),
	"/":   arithmetic(func(a, b float64) float64 { return a / b }),
	"%%":  arithmetic(func(a, b float64) float64 { return a - b*math.Floor(a/b) }),
	"min": arithmetic(math.Min), "max": arithmetic(math.Max),
}

var functions = map[string]func(value) value{
	"round": rounding(math.RoundToEven), "floor": rounding(math.Floor), "ceiling": rounding(math.Ceil), "trunc": rounding(math.Trunc),
	"as.numeric": value.asNumber,
	"is.na":      func(v value) value { return truth(v.isMissing()) },
}

func not(v value) value {
	if math.IsNaN(v.number) {
		return missing
	}
	return truth(v.isFalse())
}

func either(a, b value) value { return not(both(not(a), not(b))) }

func both(a, b value) value {
	switch {
	case a.isFalse() || b.isFalse():
		return truth(false)
	case a.isTrue() && b.isTrue():
		return truth(true)
	}
	return missing
}

// comparison holds for the given orders. As in R, a text makes both sides texts.
func comparison(orders ...int) func(a, b value) value {
	return func(a, b value) value {
		switch {
		case a.isMissing() || b.isMissing():
			return missing
		case a.isText || b.isText:
			return truth(slices.Contains(orders, cmp.Compare(a.asText(), b.asText())))
		}
		return truth(slices.Contains(orders, cmp.Compare(a.number, b.number)))
	}
}

func arithmetic(operate func(a, b float64) float64) func(a, b value) value {
	return func(a, b value) value { return value{number: operate(a.number, b.number)} }
}

func rounding(round func(float64) float64) func(value) value {
	return func(v value) value { return value{number: round(v.number)} }
}
