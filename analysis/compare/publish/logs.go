package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/runlog"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// The page holds only so much of the logs, so that it stays quick. For the rest it shows the command that prints them.
const (
	mostLogs        = 20_000
	mostLogBytes    = 32 << 20
	mostBytesPerLog = 32 << 10
)

// logsOf returns the logs that the page holds, by index in the set's runs. Those of the gravest runs come first.
func logsOf(set *runs.Set) (texts map[int]string, err error) {
	archives := map[string]*bundle.Logs{}
	for _, origin := range set.Origins {
		if archives[origin.Bundle] != nil {
			continue
		}
		logs, err := openLogs(origin.Bundle)
		if err != nil {
			return nil, err
		}
		defer logs.Close()
		archives[origin.Bundle] = logs
	}
	wanted := table.Where(len(set.Runs), func(r int) bool { return set.Runs[r].Origin != runs.NoOrigin })
	slices.SortStableFunc(wanted, func(a, b int) int { return cmp.Compare(set.Runs[b].Status, set.Runs[a].Status) })

	texts = map[int]string{}
	size := 0
	for _, r := range wanted {
		if len(texts) == mostLogs || size > mostLogBytes {
			break
		}
		run := set.Runs[r]
		origin := set.Origins[run.Origin]
		stored, err := archives[origin.Bundle].Read(bundle.RunName{Instance: origin.Instance, Solver: set.Solvers[run.Solver].Column, Run: int(run.Number)})
		if err != nil {
			return nil, err
		}
		if stored != nil {
			texts[r] = logText(stored)
			size += len(texts[r])
		}
	}
	return texts, nil
}

func openLogs(path string) (*bundle.Logs, error) {
	opened, err := bundle.Open(path)
	if opened == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s is no longer a bundle", path))
	}
	defer opened.Close()
	return opened.OpenLogs()
}

// logText keeps both ends of a long log. A damaged one is no reason to withhold the report.
func logText(stored []byte) string {
	log, err := runlog.Decode(stored)
	if err != nil {
		return "The log cannot be read: " + err.Error()
	}
	var rendered strings.Builder
	_ = log.Render(&rendered) // A builder takes any write.
	text := rendered.String()
	if len(text) <= mostBytesPerLog {
		return text
	}
	return text[:mostBytesPerLog/4] + "\n--- the middle is left out here\n" + text[len(text)-mostBytesPerLog*3/4:]
}
