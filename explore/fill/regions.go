package fill

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Region is a connected set of empty cells that no generator reached.
type Region struct {
	Cells  int         `json:"cells"`
	Centre plane.Point `json:"centre"`
	Where  string      `json:"where"` // such as "upper left"
	// Needs names what would set an instance there apart, such as "high Size".
	Needs   []string `json:"needs"`
	Nearest string   `json:"nearest_source"`
}

// regions lists the largest first. The unreached cells tend to form one ring, so they are first cut into ninths of the map.
func (s *search) regions(placed *isa.Placement) []Region {
	g, regions, needs := s.grid, []Region{}, needsAt(placed)
	visited := make([]bool, len(g.inside))
	for _, first := range g.cells {
		if visited[first] || !s.unreached(first) {
			continue
		}
		region, cells := Region{Where: g.ninth(first)}, []int{first}
		for visited[first] = true; region.Cells < len(cells); region.Cells++ {
			for _, step := range [][2]int{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
				if next := g.beside(cells[region.Cells], step[0], step[1]); s.unreached(next) && !visited[next] && g.ninth(next) == region.Where {
					visited[next], cells = true, append(cells, next)
				}
			}
		}
		for _, cell := range cells {
			for axis, z := range g.centre(cell) {
				region.Centre[axis] += z / float64(len(cells))
			}
		}
		nearest := 0
		for row, p := range placed.Points {
			if p.Distance(region.Centre) < placed.Points[nearest].Distance(region.Centre) {
				nearest = row
			}
		}
		region.Needs = needs(region.Centre)
		if placed.Table.Sources != nil {
			region.Nearest = placed.Table.Sources[nearest]
		}
		regions = append(regions, region)
	}
	slices.SortStableFunc(regions, func(a, b Region) int { return cmp.Compare(b.Cells, a.Cells) })
	return regions
}

func (g *Grid) ninth(cell int) string {
	names := [3][3]string{{"lower left", "bottom", "lower right"}, {"left", "middle", "right"}, {"upper left", "top", "upper right"}}
	return names[cell/g.columns*3/g.rows][cell%g.columns*3/g.columns]
}

// needsAt regresses each feature on the plane, and names the three that it puts farthest from their means at a point.
func needsAt(placed *isa.Placement) func(plane.Point) []string {
	z, x := mat.NewDense(len(placed.Points), 3, nil), mat.NewDense(len(placed.Points), len(placed.Processed), nil)
	for row, p := range placed.Points {
		z.SetRow(row, []float64{1, p[0], p[1]})
	}
	for f, column := range placed.Processed {
		mean, deviation := stat.MeanStdDev(column, nil)
		for row, value := range column {
			x.Set(row, f, (value-mean)/cmp.Or(deviation, 1))
		}
	}
	var slopes mat.Dense
	if len(placed.Points) < 3 || slopes.Solve(z, x) != nil { // The instances lie on a line.
		return func(plane.Point) []string { return []string{} }
	}
	return func(p plane.Point) []string {
		score := func(f int) float64 { return slopes.At(0, f) + slopes.At(1, f)*p[0] + slopes.At(2, f)*p[1] }
		unusual := table.Where(len(placed.Processed), func(f int) bool { return math.Abs(score(f)) >= 1 })
		slices.SortStableFunc(unusual, func(a, b int) int { return cmp.Compare(math.Abs(score(b)), math.Abs(score(a))) })
		needs := []string{}
		for _, f := range unusual[:min(3, len(unusual))] {
			level := "low "
			if score(f) > 0 {
				level = "high "
			}
			needs = append(needs, level+placed.Features[f].Name)
		}
		return needs
	}
}
