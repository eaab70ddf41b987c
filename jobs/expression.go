package jobs

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// expression is a compiled formula over a generator's parameters.
type expression struct {
	text    string
	program *vm.Program
	machine vm.VM
	budget  *budget
	uses    []int // Positions of the parameters that it reads.
}

// variables maps parameter names to an int or a float64, as the expression library wants them.
type variables = map[string]any

var functions = map[string]func(float64) float64{
	"sqrt": math.Sqrt, "cbrt": math.Cbrt, "exp": math.Exp, "log": math.Log, "log2": math.Log2, "log10": math.Log10,
}

// textFunctions make text or read the clock. Text can double in each step of a loop, with no limit on its memory.
var textFunctions = []string{"now", "string", "type", "toJSON", "join", "keys", "toPairs"}

// variableOf names a parameter within an expression, where one such as len or log must not be taken for the function.
func variableOf(parameter string) string {
	if _, isBuiltin := builtin.Index[parameter]; isBuiltin || functions[parameter] != nil {
		return parameter + "'"
	}
	return parameter
}

func compile(text string, parameters []string, budget *budget) (*expression, error) {
	e := &expression{text: text, budget: budget, machine: vm.VM{MemoryBudget: maxListLength}}
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, e.explain(err)
	}
	var found identifiers
	ast.Walk(&tree.Node, &found)
	if found.text {
		return nil, e.explain(errors.New("it has text in it, but parameters are numbers"))
	}
	for _, name := range found.read {
		if at := slices.Index(parameters, name); at >= 0 {
			e.uses = append(e.uses, at)
		} else if functions[name] == nil && !slices.Contains(found.declared, name) {
			return nil, e.explain(usage.Unknown("parameter", name, parameters))
		}
	}
	options := []expr.Option{
		expr.Patch(asVariables(parameters)), expr.Patch(wholeOperands{}), withFunction("$whole", truncate),
		expr.Function("$remainder", remainder), expr.Patch(countedLoops{}), expr.Function("$step", budget.step),
		expr.Function("flatten", flattenArguments),
	}
	for _, name := range textFunctions {
		options = append(options, expr.DisableBuiltin(name))
	}
	for name, function := range functions {
		options = append(options, withFunction(name, function))
	}
	e.program, err = expr.Compile(text, options...)
	if err != nil {
		return nil, e.explain(err)
	}
	return e, nil
}

func withFunction(name string, function func(float64) float64) expr.Option {
	return expr.Function(name, func(arguments ...any) (any, error) {
		if len(arguments) != 1 {
			return nil, fmt.Errorf("%s takes one number", name)
		}
		argument, err := numberOf(arguments[0])
		return function(argument), err
	})
}

func remainder(operands ...any) (any, error) {
	dividend, first := numberOf(operands[0])
	divisor, second := numberOf(operands[1])
	return math.Mod(dividend, divisor), errors.Join(first, second)
}

func (e *expression) explain(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(located.Message)
	}
	return fmt.Errorf("in the expression %.200q: %w", e.text, err)
}

func (e *expression) run(values variables) (any, error) {
	e.budget.restartClock()
	return e.machine.Run(e.program, values)
}

// numbers appends the one or many values of the expression.
func (e *expression) numbers(list []float64, values variables) ([]float64, error) {
	result, err := e.run(values)
	if err == nil {
		list, err = flatten(list, result)
	}
	if err != nil {
		return nil, e.explain(err)
	}
	return list, nil
}

// flatten appends the numbers in a value, which may be a list of lists.
func flatten(list []float64, value any) ([]float64, error) {
	f := flattener{numbers: list}
	err := f.add(value)
	return f.numbers, err
}

// flattenArguments replaces the library's flatten, which has no limit.
func flattenArguments(arguments ...any) (any, error) { return flatten(nil, arguments) }

// flattener counts what it visits, since a short expression can give a list that holds another many times over.
type flattener struct {
	numbers []float64
	visited int
}

func (f *flattener) add(value any) error {
	f.visited++
	if f.visited > maxListLength || len(f.numbers) > maxListLength {
		return fmt.Errorf("it gives more than %d values", maxListLength)
	}
	switch value := value.(type) {
	case []int:
		for _, item := range value {
			f.numbers = append(f.numbers, float64(item))
		}
	case []float64:
		f.numbers = append(f.numbers, value...)
	case []any:
		for _, item := range value {
			err := f.add(item)
			if err != nil {
				return err
			}
		}
	default:
		number, err := numberOf(value)
		f.numbers = append(f.numbers, number)
		return err
	}
	return nil
}

func (e *expression) holds(values variables) (bool, error) {
	result, err := e.run(values)
	if err != nil {
		return false, e.explain(err)
	}
	holds, ok := result.(bool)
	if !ok {
		return false, e.explain(fmt.Errorf("it gives %v, not true or false", result))
	}
	return holds, nil
}

// identifiers gathers the names in an expression, and notes whether it has text in quotes.
type identifiers struct {
	read, declared []string
	text           bool
}

func (found *identifiers) Visit(node *ast.Node) {
	switch node := (*node).(type) {
	case *ast.IdentifierNode:
		found.read = append(found.read, node.Value)
	case *ast.StringNode, *ast.BytesNode:
		found.text = true
	case *ast.VariableDeclaratorNode:
		found.declared = append(found.declared, node.Name)
	}
}

// asVariables renames these parameters by variableOf, except where they are called.
type asVariables []string

func (parameters asVariables) Visit(node *ast.Node) {
	switch found := (*node).(type) {
	case *ast.IdentifierNode:
		if slices.Contains(parameters, found.Value) {
			ast.Patch(node, &ast.IdentifierNode{Value: variableOf(found.Value)})
		}
	case *ast.CallNode: // Its callee has been visited already.
		if callee, named := found.Callee.(*ast.IdentifierNode); named {
			callee.Value = strings.TrimSuffix(callee.Value, "'")
		}
	}
}

// wholeOperands does arithmetic in floating point, where a product cannot wrap around, and
// converts back for ranges, so that "1..2^10" works.
type wholeOperands struct{}

func (wholeOperands) Visit(node *ast.Node) {
	binary, ok := (*node).(*ast.BinaryNode)
	if !ok {
		return
	}
	switch binary.Operator {
	case "*":
		binary.Left = &ast.BuiltinNode{Name: "float", Arguments: []ast.Node{binary.Left}}
	case "%":
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: "$remainder"}, Arguments: []ast.Node{binary.Left, binary.Right}})
	case "..":
		for _, operand := range []*ast.Node{&binary.Left, &binary.Right} {
			whole := &ast.CallNode{Callee: &ast.IdentifierNode{Value: "$whole"}, Arguments: []ast.Node{*operand}}
			*operand = &ast.BuiltinNode{Name: "int", Arguments: []ast.Node{whole}}
		}
	}
}
