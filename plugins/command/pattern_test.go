package command

import (
	"cmp"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/results/runlog"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ expression, output, value, failure string }{
		{`^flow: (\d+)$`, "\ufeffflow: 12\r\n\r\n", "12", ""},
		{`^flow: (\d+)$`, "flow: 1\rflow: 12\rdone", "12", ""},
		{`^flow: (\d+)$`, "\x1b[1;32mflow:\x1b[0m 12\n", "12", ""},
		{`^flow: (\d+)$`, "flow: 1\nflow: 12 \n", "12", ""},
		{`flow: (\d+)`, "flow: 1, flow: 12.\n", "12", ""},
		{`flow: (\d+)`, "flow: 12.000 edges\n", "12", ""},
		{`flow:(.*)`, "flow:  12 \nflow:\n", "12", ""},
		{`^(\d+),`, "12,5\n", "12", ""},
		{`flow: (\d+)|none`, "none\n", "", ""},
		{`flow: (\d+)`, "flow: 12.05\n", "", `only "12" of "12.05"`},
		{`flow: (\d+)`, "flow: 1,024\n", "", `only "1" of "1,024"`},
		{`flow: ([\d.]+)`, "flow: 1.2e+06\n", "", `only "1.2" of "1.2e+06"`},
		{`flow: (.+)`, "flow: " + strings.Repeat("x", 300), "", "captures 300 bytes"},
	} {
		var compile compiler
		found := cmp.Or(compile.value("objective", c.expression).last([]*source{{Output: runlog.Output{Text: []byte(c.output)}}}), &match{})
		value, err := found.value, found.err
		if err != nil {
			value = ""
		}
		if value != c.value || (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
			t.Errorf("%s in %q gives %q, %v", c.expression, c.output, value, err)
		}
	}
}
