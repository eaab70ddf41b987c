package dashboard

import (
	"crypto/subtle"
	"embed"
	"errors"
	"net/http"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

//go:embed web
var web embed.FS

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	// These are the same for every farm, and say nothing about this one.
	for path, file := range map[string]string{"/{$}": "page.html", "/page.css": "page.css", "/page.js": "page.js"} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, web, "web/"+file) })
	}
	mux.Handle("GET /status", s.guard(s.statusHandler()))
	mux.Handle("GET /bundles/{sweep}", s.guard(http.HandlerFunc(s.serveBundle)))
	mux.Handle("GET /logs/{sweep}", s.guard(http.HandlerFunc(s.serveLog)))
	mux.Handle("GET /metrics", s.guard(s.metricsHandler()))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "+
			"img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// guard takes the token from a header only. A cookie would also go to every other port of a shared login node.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "This needs the token in the farm's "+TokenFile+".", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if usage.Is(err) {
		status = http.StatusNotFound
	} else if errors.Is(err, queue.ErrUnreachable) {
		status = http.StatusServiceUnavailable
	}
	http.Error(w, err.Error(), status)
}
