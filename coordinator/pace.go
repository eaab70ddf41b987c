package coordinator

import "time"

// pace estimates a sweep's rate from its latest commits, whether jobs take microseconds or hours.
type pace struct {
	marks    []mark
	finished uint32
}

type mark struct {
	at       time.Time
	finished uint32
}

func (p *pace) note(now time.Time, finished uint32) {
	const keptMarks = 60
	if last := len(p.marks) - 1; last < 0 || finished > p.marks[last].finished && now.Sub(p.marks[last].at) >= time.Second {
		p.marks = append(p.marks[max(0, len(p.marks)+1-keptMarks):], mark{now, finished})
	}
	p.finished = finished
}

func (p *pace) rate(now time.Time) float64 {
	return float64(p.finished-p.marks[0].finished) / max(now.Sub(p.marks[0].at).Seconds(), 1e-3)
}
