package fill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/isa"
)

// A Report says what Run found. It is what "fill --json" prints.
type Report struct {
	Sweep     string `json:"sweep"`
	Space     string `json:"space"`
	Asked     int    `json:"asked"`
	Instances int    `json:"instances"`
	Tried     int    `json:"tried"`
	SizeLimit int64  `json:"size_limit_bytes"` // the largest of the generators'

	Cells  int      `json:"cells"`
	Before Coverage `json:"before"`
	After  Coverage `json:"after"`
	// Reached counts the empty cells that the search found an instance for, chosen or not. Regions hold the others.
	Reached int      `json:"reached"`
	Regions []Region `json:"unreached"`
	Map     []string `json:"map"` // see MapLegend

	Generators []Searched `json:"generators"`
	Notes      []string   `json:"notes"`
}

// Searched is one generator's part in the search.
type Searched struct {
	Name      string                `json:"name"`
	Instances int                   `json:"instances"`
	SizeLimit int64                 `json:"size_limit_bytes"` // 0 if nothing estimates sizes
	Ranges    map[string][2]float64 `json:"ranges"`           // of the parameters that were varied
}

// MapLegend explains Report.Map, whose first line is the top of the space.
const MapLegend = "# occupied before, + newly occupied, o reached but left empty, . not reached"

func (r *Report) describe(s *search, placed *isa.Placement, chosen []*candidate) {
	points, used := slices.Clone(placed.Points), map[*family]int{}
	for _, c := range chosen {
		points = append(points, c.point)
		used[c.family]++
	}
	r.Instances, r.Tried, r.Cells, r.Reached = len(chosen), s.tried, len(s.grid.cells), s.reached
	r.Before, r.After = s.grid.Cover(placed.Points), s.grid.Cover(points)
	r.Regions, r.Map = s.regions(placed), s.drawMap(s.grid.count(points))
	var risky []string
	for _, f := range s.families {
		searched := Searched{Name: f.name, Instances: used[f], SizeLimit: f.most, Ranges: map[string][2]float64{}}
		for _, a := range f.axes {
			searched.Ranges[f.names[a.position]] = [2]float64{a.low, a.high}
		}
		r.Generators = append(r.Generators, searched)
		if f.risky && used[f] > 0 {
			risky = append(risky, fmt.Sprintf("%s (%d)", f.name, used[f]))
		}
	}
	if len(chosen) < s.Count {
		r.Notes = append(r.Notes, fmt.Sprintf("The search found only %d of the %d instances that were asked for.", len(chosen), s.Count))
	}
	if 20*s.lateGains > s.reached {
		r.Notes = append(r.Notes, "The search was still reaching new cells when it ended, so a larger --tries would leave fewer unreached.")
	}
	if risky != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("In the bundles, some instances of %s have no optimum or failed. The search kept away from their "+
			"parameters. If a new instance still has no optimum or fails, it will occupy no cell.", strings.Join(risky, ", ")))
	}
	if s.failed > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("The search could not make or place %d of the instances that it tried. The first was %s", s.failed, s.firstFailure))
	}
}

func (s *search) drawMap(after []int) []string {
	var lines []string
	for row := s.grid.rows - 1; row >= 0; row-- {
		line := make([]byte, s.grid.columns)
		for column := range line {
			switch cell := s.grid.at(column, row); {
			case cell == outside:
				line[column] = ' '
			case s.before[cell] > 0:
				line[column] = '#'
			case after[cell] > 0:
				line[column] = '+'
			case s.unreached(cell):
				line[column] = '.'
			default:
				line[column] = 'o'
			}
		}
		if text := strings.TrimRight(string(line), " "); text != "" {
			lines = append(lines, text)
		}
	}
	return lines
}
