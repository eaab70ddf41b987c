package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// decoder fills a struct from what the TOML library has parsed. The library's own decoding knows no key that takes
// several types, and words its errors in Go's terms.
type decoder struct{ places }

func (d decoder) table(key string, written any, into reflect.Value) error {
	entries, isTable := written.(map[string]any)
	if !isTable {
		return d.mismatch(key, "a table", written)
	}
	fields := fieldsOf(into)
	seen := map[string]bool{}
	for _, name := range d.inFileOrder(key, entries) {
		inner := join(key, name)
		at := slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.key, name) })
		if at < 0 {
			return d.wrap(inner, unknownKey(name, keysOf(into.Type())))
		}
		if seen[fields[at].key] {
			return d.wrap(inner, fmt.Errorf("%s is set twice, in different letter cases", fields[at].key))
		}
		seen[fields[at].key] = true
		err := d.field(inner, entries[name], fields[at])
		if err != nil {
			return err
		}
	}
	return nil
}

// inFileOrder sorts a table's keys, so that the first mistake in the file is the one reported.
func (d decoder) inFileOrder(key string, entries map[string]any) []string {
	names := sortedKeys(entries)
	lineOf := func(name string) int { return d.lines[strings.ToLower(join(key, name))] }
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(lineOf(a), lineOf(b)) })
	return names
}

func (d decoder) field(key string, written any, f field) error {
	if f.single {
		written = listOf(written)
	}
	err := d.value(key, written, f.value)
	if err == nil && f.nonzero && f.value.IsZero() {
		return d.wrap(key, fmt.Errorf("%s must not be %s: leave it out for the default", key, describe(written)))
	}
	return err
}

func (d decoder) value(key string, written any, into reflect.Value) error {
	var err error
	switch target := into.Addr().Interface().(type) {
	case *time.Duration:
		*target, err = parseDuration(key, fmt.Sprint(written))
	case *Size:
		*target, err = ParseSize(fmt.Sprint(written))
	case *Term:
		*target, err = decodeTerm(written)
	case *Value:
		*target, err = decodeValue(written)
	case *Param, *[]Value:
		return d.list(key, listOf(written), into)
	case *map[string]string:
		return d.entries(key, withNumbersAsText(written), into)
	default:
		return d.byKind(key, written, into)
	}
	return d.wrap(key, err)
}

func (d decoder) byKind(key string, written any, into reflect.Value) error {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(key, written, into.Elem())
	case reflect.Struct:
		return d.table(key, written, into)
	case reflect.Map:
		return d.entries(key, written, into)
	case reflect.Slice:
		return d.list(key, written, into)
	case reflect.Float64:
		number, isNumber := numberOf(written)
		if !isNumber {
			return d.mismatch(key, "a number", written)
		}
		into.SetFloat(number)
	case reflect.Int, reflect.Int64:
		whole, isWhole := wholeOf(written)
		if !isWhole {
			return d.mismatch(key, "a whole number", written)
		}
		into.SetInt(whole)
	case reflect.Bool:
		truth, isBool := written.(bool)
		if !isBool {
			return d.mismatch(key, "true or false", written)
		}
		into.SetBool(truth)
	default:
		text, isText := written.(string)
		if !isText {
			return d.mismatch(key, "text in quotes", written)
		}
		into.SetString(text)
	}
	return nil
}

func (d decoder) entries(key string, written any, into reflect.Value) error {
	entries, isTable := written.(map[string]any)
	if !isTable {
		return d.mismatch(key, "a table", written)
	}
	for _, name := range d.inFileOrder(key, entries) {
		entry := reflect.New(into.Type().Elem()).Elem()
		err := d.value(join(key, name), entries[name], entry)
		if err != nil {
			return err
		}
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		into.SetMapIndex(reflect.ValueOf(name), entry)
	}
	return nil
}

func (d decoder) list(key string, written any, into reflect.Value) error {
	items, isList := written.([]any)
	ofTables := into.Type() == reflect.TypeFor[[]Instances]()
	switch {
	case !isList && ofTables:
		return d.mismatch(key, "written as [[instances]]", written)
	case !isList:
		return d.mismatch(key, "a list in [brackets]", written)
	case ofTables && len(items) == 0:
		return nil
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		itemKey := key
		if ofTables {
			itemKey = join(key, strconv.Itoa(i+1))
		}
		err := d.value(itemKey, item, into.Index(i))
		if err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) mismatch(key, wanted string, written any) error {
	return d.wrap(key, fmt.Errorf("%s must be %s (found: %s)", key, wanted, describe(written)))
}

func describe(written any) string {
	switch written := written.(type) {
	case string:
		return fmt.Sprintf("%.60q", written)
	case []any:
		return "a list"
	case map[string]any:
		return "a table"
	}
	return fmt.Sprint(written)
}

// listOf treats a single value as a list of one.
func listOf(written any) []any {
	if list, isList := written.([]any); isList {
		return list
	}
	return []any{written}
}

func numberOf(written any) (float64, bool) {
	if whole, isWhole := written.(int64); isWhole {
		return float64(whole), true
	}
	number, isNumber := written.(float64)
	return number, isNumber
}

// wholeOf also takes 5.0 and 1e3, which programs write for whole numbers.
func wholeOf(written any) (int64, bool) {
	if number, isFloat := written.(float64); isFloat {
		return int64(number), number == math.Trunc(number) && math.Abs(number) < 1<<53
	}
	whole, isWhole := written.(int64)
	return whole, isWhole
}

// textOf spells out text, a number, true or false.
func textOf(written any) (string, bool) {
	switch written := written.(type) {
	case float64:
		return strconv.FormatFloat(written, 'f', -1, 64), true // A program that reads an integer would cut an exponent off.
	case string, int64, bool:
		return fmt.Sprint(written), true
	}
	return "", false
}

// withNumbersAsText lets a user write env = { THREADS = 4 }.
func withNumbersAsText(written any) any {
	entries, _ := written.(map[string]any)
	for name, entry := range entries {
		if number, isWhole := entry.(int64); isWhole {
			entries[name] = strconv.FormatInt(number, 10)
		}
	}
	return written
}

func decodeTerm(written any) (Term, error) {
	if formula, isText := written.(string); isText && formula != "" {
		return Term{Formula: formula}, nil
	}
	number, isNumber := numberOf(written)
	if !isNumber {
		return Term{}, fmt.Errorf("%s is not a number or an expression", describe(written))
	}
	return Term{Number: number}, nil
}

var errValueForm = errors.New(`a setting's value is text, a number, true or false, a list of arguments, ` +
	`{ file = "PATH" } or { name = "NAME", value = VALUE }`)

func decodeValue(written any) (Value, error) {
	switch written := written.(type) {
	case map[string]any:
		return decodeValueTable(written)
	case []any:
		arguments := []string{}
		for _, item := range written {
			argument, isText := textOf(item)
			if !isText {
				return Value{}, errValueForm
			}
			arguments = append(arguments, argument)
		}
		return Value{Arguments: arguments}, nil
	}
	text, isText := textOf(written)
	if !isText {
		return Value{}, errValueForm
	}
	return Value{Text: text}, nil
}

func decodeValueTable(entries map[string]any) (value Value, err error) {
	name, named := textOf(entries["name"])
	file, _ := entries["file"].(string)
	wanted := 1
	if named {
		wanted++
	}
	switch {
	case len(entries) != wanted:
		return Value{}, errValueForm
	case file != "":
		value.File = file
	default:
		value, err = decodeValue(entries["value"])
	}
	value.Name = name
	return value, err
}
