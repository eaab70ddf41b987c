package solve

import (
	"encoding/json"
	"fmt"
)

// Field is a named number. NaN is a missing value.
type Field[T int64 | float64] struct {
	Name  string
	Value T
}

// Text gives the value in full, as JSON has it, or else missing.
func (f Field[T]) Text(missing string) string {
	text, err := json.Marshal(f.Value)
	if err != nil { // JSON has no NaN
		return missing
	}
	return string(text)
}

// Fields is a JSON object that keeps its order.
type Fields[T int64 | float64] []Field[T]

func zip[T int64 | float64](names []string, values []T) Fields[T] {
	fields := make(Fields[T], len(values))
	for i, value := range values {
		fields[i] = Field[T]{names[i], value}
	}
	return fields
}

// MarshalJSON writes a missing value as null.
func (fields Fields[T]) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, field := range fields {
		if i > 0 {
			text = append(text, ',')
		}
		text = fmt.Appendf(text, "%q:%s", field.Name, field.Text("null"))
	}
	return append(text, '}'), nil
}
