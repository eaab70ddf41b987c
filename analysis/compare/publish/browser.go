package publish

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"gonum.org/v1/plot/vg"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

var (
	//go:embed assets/browser.html
	browserMarkup string
	//go:embed assets/browser.css
	browserStyle string
	//go:embed assets/browser.js
	browserScript string
	// chartLibrary is Chart.js, under the licence beside it.
	//
	//go:embed assets/chart.min.js
	chartLibrary string
)

// browserData is what browser.js reads. A packed array is little-endian and gzipped, and JSON adds base 64.
type browserData struct {
	IsTime     bool            `json:"isTime"`
	Maximize   bool            `json:"maximize"`
	TimeLabel  string          `json:"timeLabel"`
	Resolution float64         `json:"resolution"`
	Statuses   []string        `json:"statuses"`
	Solvers    []browserSolver `json:"solvers"` // in the order of the ranking
	MostLines  int             `json:"mostLines"`
	Families   []string        `json:"families"`
	Colours    []report.Colour `json:"colours"` // of the families, if there are few enough

	// By instance:
	Names  []byte `json:"names"`  // a JSON array
	Family []byte `json:"family"` // int32
	// By solver and then instance:
	Status []byte `json:"status"` // uint8
	Value  []byte `json:"value"`  // float32 seconds, or float64 objectives
	Gap    []byte `json:"gap"`    // float32 percent; empty for times

	Runs browserRuns `json:"runs"`
}

type browserSolver struct {
	Name string `json:"name"`
	report.Style
	Dashes []vg.Length `json:"dashes"`
	Column string      `json:"column"`
}

// browserRuns are ordered by instance. The page unpacks them only when a row is opened.
type browserRuns struct {
	Hosts       []string `json:"hosts"`
	MetricNames []string `json:"metricNames"`
	Reasons     []byte   `json:"reasons"` // a JSON array

	First     []byte   `json:"first"`     // int32: each instance's first run, and then the number of runs
	Solver    []byte   `json:"solver"`    // uint8
	Number    []byte   `json:"number"`    // int32
	Status    []byte   `json:"status"`    // uint8
	Seconds   []byte   `json:"seconds"`   // float32
	Objective []byte   `json:"objective"` // float64
	Memory    []byte   `json:"memory"`    // float32
	Host      []byte   `json:"host"`      // int32
	Reason    []byte   `json:"reason"`    // int32
	Metrics   [][]byte `json:"metrics"`   // float64

	Origins []byte `json:"origins"` // a JSON array of pairs: a bundle, and the instance's name there
	Origin  []byte `json:"origin"`  // int32
	Logs    []byte `json:"logs"`    // a JSON object, by place in the order of the runs
}

// browser writes the table of all instances, with its plots. The data is safe within a script element, since the JSON
// encoder escapes < and >, and the script shows it only as text.
func (v *view) browser(w io.Writer) error {
	logs, err := logsOf(v.set)
	if err != nil {
		return err
	}
	var p packer
	data := v.browserData(&p)
	data.Runs = v.browserRuns(&p, logs)
	_, startErr := fmt.Fprintf(w, "<style>%s</style>\n%s<script type=\"application/json\" id=\"browser-data\">", browserStyle, browserMarkup)
	dataErr := json.NewEncoder(w).Encode(data)
	_, endErr := fmt.Fprintf(w, "</script>\n<script>%s</script>\n<script>%s</script>", chartLibrary, browserScript)
	return cmp.Or(p.err, startErr, dataErr, endErr)
}

func (v *view) browserData(p *packer) browserData {
	data := browserData{
		IsTime: v.isTime(), Maximize: v.Maximize, TimeLabel: v.timeLabel(), Resolution: compare.Resolution(v.study.Cells...),
		Statuses: runs.StatusWords, MostLines: mostLines,
	}
	for _, solver := range table.Pick(v.set.Solvers, v.Order) {
		style := v.styles[solver.Name]
		data.Solvers = append(data.Solvers, browserSolver{solver.Name, style, style.Dashes(), solver.Column})
	}
	families, familyOf := v.set.Families()
	for f, family := range families {
		data.Families = append(data.Families, report.SourceLabel(family))
		if len(families) <= mostColouredFamilies {
			data.Colours = append(data.Colours, report.StyleOf(f).Colour)
		}
	}
	data.Family = pack(p, familyOf, func(family int) int32 { return int32(family) })
	names := make([]string, v.Instances)
	for i, instance := range v.set.Instances {
		names[i] = instance.Name
	}
	data.Names = p.compress(report.JSON(names, ""))

	cells := slices.Concat(table.Pick(v.study.Cells, v.Order)...)
	data.Status = pack(p, cells, func(cell runs.Cell) uint8 { return uint8(cell.Status) })
	if v.isTime() {
		data.Value = pack(p, cells, func(cell runs.Cell) float32 { return float32(cell.Value) })
	} else {
		data.Value = pack(p, cells, func(cell runs.Cell) float64 { return cell.Value })
		data.Gap = pack(p, slices.Concat(v.plotted(v.Order...)...), func(gap float64) float32 { return float32(gap) })
	}
	return data
}

// runsByInstance returns the runs' indices in the order of their instances, and where each instance's start.
func runsByInstance(set *runs.Set) (order, first []int) {
	first = make([]int, len(set.Instances)+1)
	for _, run := range set.Runs {
		first[run.Instance+1]++
	}
	for i := range set.Instances {
		first[i+1] += first[i]
	}
	order = make([]int, len(set.Runs))
	next := slices.Clone(first)
	for r, run := range set.Runs {
		order[next[run.Instance]] = r
		next[run.Instance]++
	}
	return order, first
}

func (v *view) browserRuns(p *packer, logs map[int]string) browserRuns {
	all := v.set.Runs
	order, first := runsByInstance(v.set)
	places := make([]uint8, len(v.Order))
	for place, solver := range v.Order {
		places[solver] = uint8(place)
	}
	var reasons runs.Names
	data := browserRuns{
		Hosts:     v.set.Hosts,
		First:     pack(p, first, func(r int) int32 { return int32(r) }),
		Solver:    pack(p, order, func(r int) uint8 { return places[all[r].Solver] }),
		Number:    pack(p, order, func(r int) int32 { return all[r].Number }),
		Status:    pack(p, order, func(r int) uint8 { return uint8(all[r].Status) }),
		Seconds:   pack(p, order, func(r int) float32 { return float32(all[r].Seconds) }),
		Objective: pack(p, order, func(r int) float64 { return all[r].Objective }),
		Memory:    pack(p, order, func(r int) float32 { return float32(all[r].Memory) }),
		Host:      pack(p, order, func(r int) int32 { return all[r].Host }),
		Reason: pack(p, order, func(r int) int32 {
			reason, _ := reasons.Index(all[r].Reason)
			return int32(reason)
		}),
	}
	data.Reasons = p.compress(report.JSON(reasons.List, ""))
	data.Origin = pack(p, order, func(r int) int32 { return all[r].Origin })
	origins := make([][2]string, len(v.set.Origins))
	for i, origin := range v.set.Origins {
		origins[i] = [2]string{origin.Bundle, origin.Instance}
	}
	data.Origins = p.compress(report.JSON(origins, ""))
	placedLogs := make(map[int]string, len(logs))
	for place, r := range order {
		if text, held := logs[r]; held {
			placedLogs[place] = text
		}
	}
	data.Logs = p.compress(report.JSON(placedLogs, ""))
	for _, metric := range v.set.Metrics {
		data.MetricNames = append(data.MetricNames, metric.Name)
		data.Metrics = append(data.Metrics, pack(p, order, func(r int) float64 { return metric.Values[r] }))
	}
	return data
}

// A packer compresses arrays, and keeps the first error.
type packer struct{ err error }

func (p *packer) compress(write func(io.Writer) error) []byte {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // It fails only for a level that does not exist.
	p.err = cmp.Or(p.err, write(writer), writer.Close())
	return packed.Bytes()
}

func pack[Item any, Number uint8 | int32 | float32 | float64](p *packer, items []Item, number func(Item) Number) []byte {
	return p.compress(func(w io.Writer) error {
		var numbers []Number
		for part := range slices.Chunk(items, 1<<13) {
			numbers = numbers[:0]
			for _, item := range part {
				numbers = append(numbers, number(item))
			}
			if err := binary.Write(w, binary.LittleEndian, numbers); err != nil {
				return err
			}
		}
		return nil
	})
}
