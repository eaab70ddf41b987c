package dashboard

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/coordinator/client"
)

// shownWorkers keeps a refresh small on a large cluster.
const shownWorkers = 100

// view is what the page shows.
type view struct {
	client.Farm
	Running        uint32
	UnshownWorkers uint32
}

func viewOf(farm client.Farm) view {
	v := view{Farm: farm}
	for _, sweep := range farm.Sweeps {
		v.Running += sweep.Running
	}
	// What somebody is looking for goes first: sweeps under way, and workers that refuse work.
	order := []string{"running", "waiting", "cancelled", "finished"}
	slices.SortStableFunc(v.Sweeps, func(a, b client.Sweep) int {
		return cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State))
	})
	slices.SortStableFunc(v.Workers, func(a, b client.Worker) int { return cmp.Compare(len(b.Refusals), len(a.Refusals)) })
	v.Workers = v.Workers[:min(len(v.Workers), shownWorkers)]
	v.UnshownWorkers = v.WorkerCount - uint32(len(v.Workers))
	return v
}

// statusHandler serves the changing sections of the page.
func (s *Server) statusHandler() http.Handler {
	sections := template.Must(template.New("status.html").Funcs(template.FuncMap{
		"number":   func(n uint32) string { return humanize.Comma(int64(n)) },
		"bytes":    func(n int64) string { return humanize.IBytes(uint64(n)) },
		"timeLeft": formatTimeLeft,
		"finished": func(s client.Sweep) uint32 { return s.Done + s.Failed },
		// It rounds down, so that 100% means all.
		"percent": func(s client.Sweep) uint64 { return 100 * uint64(s.Done+s.Failed) / uint64(max(s.Jobs, 1)) },
	}).ParseFS(web, "web/status.html"))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var page bytes.Buffer
		status, err := s.farm.Status(r.Context(), "")
		if err == nil {
			err = sections.Execute(&page, viewOf(client.FarmOf(status)))
		}
		if err != nil {
			fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = page.WriteTo(w)
	})
}

func formatTimeLeft(seconds float64) string {
	const day = 24 * time.Hour
	switch left := time.Duration(seconds * float64(time.Second)); {
	case left <= 0:
		return "–"
	case left < time.Minute:
		return fmt.Sprintf("%d s", left/time.Second)
	case left < time.Hour:
		return fmt.Sprintf("%d min", left/time.Minute)
	case left < day:
		return fmt.Sprintf("%d h %d min", left/time.Hour, left%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%d d %d h", left/day, left%day/time.Hour)
	}
}
