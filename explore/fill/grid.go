package fill

import (
	"math"

	"github.com/solverfarm/solverfarm/analysis/plane"
)

// outside is the cell of a point that lies in none.
const outside = -1

// A Grid cuts a space into equal squares, numbered row by row from the bottom left.
// Those whose centres lie within the boundary are its cells.
type Grid struct {
	low           plane.Point
	side          float64
	columns, rows int
	inside        []bool
	cells         []int
}

// NewGrid makes about so many cells.
func NewGrid(boundary plane.Ring, cells int) *Grid {
	low, high := plane.Bounds(boundary)
	width, height := high[0]-low[0], high[1]-low[1]
	// The second bound keeps a boundary that is nearly a line from needing millions of squares.
	g := &Grid{low: low, side: max(math.Sqrt(math.Abs(boundary.Area())/float64(cells)), max(width, height)/(8*math.Sqrt(float64(cells))))}
	g.columns, g.rows = int(width/g.side)+1, int(height/g.side)+1
	g.inside = make([]bool, g.columns*g.rows)
	within := plane.Region{boundary}.Locator()
	for square := range g.inside {
		g.inside[square] = within.Contains(g.centre(square))
		if g.inside[square] {
			g.cells = append(g.cells, square)
		}
	}
	return g
}

func (g *Grid) centre(square int) plane.Point {
	return plane.Point{g.low[0] + g.side*(float64(square%g.columns)+0.5), g.low[1] + g.side*(float64(square/g.columns)+0.5)}
}

func (g *Grid) at(column, row int) int {
	if column < 0 || column >= g.columns || row < 0 || row >= g.rows || !g.inside[row*g.columns+column] {
		return outside
	}
	return row*g.columns + column
}

func (g *Grid) cellOf(p plane.Point) int {
	return g.at(int(math.Floor((p[0]-g.low[0])/g.side)), int(math.Floor((p[1]-g.low[1])/g.side)))
}

// beside returns the cell so many columns and rows away.
func (g *Grid) beside(cell, right, up int) int { return g.at(cell%g.columns+right, cell/g.columns+up) }

// count returns the number of points in each square.
func (g *Grid) count(points []plane.Point) []int {
	counts := make([]int, len(g.inside))
	for _, p := range points {
		if cell := g.cellOf(p); cell != outside {
			counts[cell]++
		}
	}
	return counts
}

// thinBelow is the number of instances from which a cell is not thin.
const thinBelow = 3

// Coverage says how much of a space its instances occupy.
type Coverage struct {
	Occupied int     `json:"occupied"` // cells
	Thin     int     `json:"thin"`     // occupied cells with one or two instances
	Share    float64 `json:"share"`    // of all cells that are occupied
}

// Cover measures the coverage by some points.
func (g *Grid) Cover(points []plane.Point) Coverage {
	var c Coverage
	for _, count := range g.count(points) {
		if count > 0 {
			c.Occupied++
		}
		if count > 0 && count < thinBelow {
			c.Thin++
		}
	}
	c.Share = float64(c.Occupied) / float64(max(1, len(g.cells)))
	return c
}
