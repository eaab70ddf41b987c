package dimacs

// numbering finds out whether a file's nodes count from 1, as the format asks, or from 0.
// Until the end it takes them to count from 1, so that node 0 is stored as -1.
type numbering struct {
	scanner *scanner
	nodes   int64
	known   nodeRange
	// zeroLine and lastLine are the first lines that name node 0 and the node with the header's count.
	zeroLine, lastLine int
}

// nodeRange holds the numbers that are right however the nodes count, or by what has been seen.
type nodeRange struct{ least, most int64 }

func (r nodeRange) has(number int64) bool { return number >= r.least && number <= r.most }

func newNumbering(r *Reader) numbering {
	nodes := int64(r.header.Nodes)
	return numbering{scanner: &r.scanner, nodes: nodes, known: nodeRange{1, nodes - 1}}
}

// node returns how a node of the present line is stored.
func (n *numbering) node(number int64, what string) int32 {
	if !n.known.has(number) {
		n.widen(number, what)
	}
	return int32(number - 1)
}

func (n *numbering) widen(number int64, what string) {
	switch {
	case n.fromZero() && number == n.nodes:
		n.scanner.failf("%s %d is outside 0..%d: the nodes count from 0, since line %d has a node 0", what, number, n.known.most, n.zeroLine)
	case n.lastLine != 0 && number == 0:
		n.scanner.failf("%s 0 is outside 1..%d: the nodes count from 1, since line %d has a node %d", what, n.nodes, n.lastLine, n.nodes)
	case n.nodes > 0 && number == n.nodes:
		n.known.most, n.lastLine = number, n.scanner.line
	case n.nodes > 0 && number == 0:
		n.known.least, n.zeroLine = number, n.scanner.line
	default:
		n.scanner.failf("%s %d is outside %d..%d", what, number, n.known.least, n.known.least+n.nodes-1)
	}
}

func (n *numbering) fromZero() bool { return n.zeroLine != 0 }
