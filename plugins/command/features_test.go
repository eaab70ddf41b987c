package command

import (
	"fmt"
	"strings"
	"testing"
)

func TestFeatureFormats(t *testing.T) {
	const want = "{[vars ratio depth] [1200 4.25 NaN]}"
	for _, output := range []string{
		"vars 1200\nratio 4.25\ndepth nan\n",
		"  vars \t 1.2e3\r\n\r\n# a comment\r\nratio\t4.25\r\ndepth NA",
		"\ufeffvars=1200\nratio = 4.25\ndepth=\n",
		"vars=1200 ratio=4.25, depth=inf\n",
		"vars: 1200\nratio : 4.25\ndepth: None\n",
		"vars,1200\nratio , 4.25\ndepth,\n",
		`{"vars":1200,"ratio":4.25,"depth":null}`,
		"{\r\n\t\"vars\": 1200,\r\n\t\"ratio\": \"4.25\",\r\n\t\"depth\": NaN\r\n}\r\n",
		"{'vars': 1200, 'ratio': 4.25, 'depth': None}",
		"vars,ratio,depth\n1200,4.25,\n",
		"\ufeff\"vars\"; \"ratio\"; \"depth\";\r\n;;;\r\n1200; 4.25; ?;\r\n",
		"vars\tratio\tdepth\n1200\t4.25\t\n",
		"vars   ratio depth\n1200    4.25   -nan\n",
		",vars,ratio,depth\n0,1200,4.25,\n",
	} {
		if found, err := parseFeatures([]byte(output)); err != nil || fmt.Sprint(found) != want {
			t.Errorf("%q gives %v, %v", output, found, err)
		}
	}
}

func TestBadFeatures(t *testing.T) {
	var many strings.Builder
	for i := range mostFeatures + 1 {
		fmt.Fprintf(&many, "f%d 1\n", i)
	}
	for output, want := range map[string]string{
		"\n":                    "no features",
		"{}":                    "no features",
		"a 1\nratio 4,25\n":     `line 2: the value of "ratio", "4,25", is not a number`,
		"a;b\n1;4,25\n":         `"4,25", is not a number`,
		"a=1,5\n":               `"1,5", is not a number`,
		"reading\na 1\nb 2\n":   `line 1: "reading" is not a name and a value`,
		"a 1\na 2\n":            `line 2: "a" comes twice`,
		"1 2\n":                 "not a name",
		"a,b\n1,2,3\n":          "line 1 has 2 names, but line 2 has 3 values",
		"a,b\n1,2\n3,4\n":       "line 1 is a header, which needs exactly one row below it, not 2",
		`{"a": [1]}`:            `"a" is not a single number`,
		`{"a": 1`:               "not a JSON object",
		"{\"a\": 1}\n{\"b\":1}": "follows the JSON object",
		many.String():           "more than 2000 features",
	} {
		if found, err := parseFeatures([]byte(output)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, %v; want %q", output, found, err, want)
		}
	}
}
