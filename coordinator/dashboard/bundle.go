package dashboard

import (
	"context"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

func (s *Server) serveBundle(w http.ResponseWriter, r *http.Request) {
	sweep := r.PathValue("sweep")
	archive, err := s.pull(r.Context(), sweep)
	if err != nil {
		fail(w, err)
		return
	}
	defer archive.Close()
	w.Header().Set("Content-Type", "application/zip")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": sweep + ".zip"}))
	r.Header.Del("Range") // Each request makes a new archive, and pieces of two would not fit together.
	http.ServeContent(w, r, "", time.Time{}, archive)
}

// pull returns a zipped bundle as a file without a name. One is written at a time, so that
// impatient clicks cannot crowd out the coordinator, and in the farm's folder, as /tmp may be small.
func (s *Server) pull(ctx context.Context, sweep string) (*os.File, error) {
	select {
	case s.bundling <- struct{}{}:
		defer func() { <-s.bundling }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	path := filepath.Join(s.path(downloadsDir), "bundle.zip")
	defer os.RemoveAll(s.path(downloadsDir))
	_, err := s.farm.Pull(ctx, sweep, 0, path, nil)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}
