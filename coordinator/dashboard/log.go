package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/plain"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// serveLog answers with plain text, whatever the solver printed.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	number, err := strconv.ParseUint(cmp.Or(query.Get("run"), "0"), 10, 31)
	if err != nil {
		http.Error(w, "The run must be a whole number.", http.StatusBadRequest)
		return
	}
	run := bundle.RunName{Instance: query.Get("instance"), Solver: query.Get("solver"), Run: int(number)}
	log, err := client.FindLog(r.Context(), s.farm, r.PathValue("sweep"), run)
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "%s\n\n", plain.Text(log.Heading()))
	_ = log.Render(w) // It fails only if the reader has gone.
}
