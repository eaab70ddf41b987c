// Package dashboard serves a live, read-only page about a farm, and its Prometheus metrics.
// It reaches the coordinator as any viewer does, so it cannot change anything.
package dashboard

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/secret"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// DefaultListen is where the dashboard is unless the user says otherwise.
const DefaultListen = "127.0.0.1:8750"

// The dashboard's files in the farm's folder.
const (
	// LinkFile holds the address with the token. Logs, which others may read, only name this file.
	LinkFile        = "dashboard.url"
	TokenFile       = "dashboard.token"
	CertificateFile = "dashboard.crt"
	keyFile         = "dashboard.key"
	downloadsDir    = ".dashboard-downloads"
)

// Options configure a dashboard.
type Options struct {
	// Listen is served with HTTPS unless it is loopback. If its port cannot be had, another is taken.
	Listen net.TCPAddr
	// Dir is the farm's folder.
	Dir string
	// Access is a viewer's.
	Access *queue.Access
	Log    zerolog.Logger
}

// Server is a running dashboard.
type Server struct {
	options Options
	// token is new at every start: open tabs send the old one to whoever takes the port meanwhile.
	token string
	farm  *client.Client
	http  *http.Server
	// bundling holds a place while a bundle is being written.
	bundling chan struct{}
}

// Start serves until Close.
func Start(options Options) (_ *Server, err error) {
	if options.Access.Role != queue.Viewer {
		return nil, errors.New("a dashboard needs a viewer's access")
	}
	s := &Server{options: options, token: rand.Text(), bundling: make(chan struct{}, 1)}
	s.removeLeftovers()
	s.farm, err = client.Connect(context.Background(), options.Access)
	if err != nil {
		return nil, err
	}
	s.http = &http.Server{
		Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: stdlog.New(debugWriter{options.Log}, "", 0),
	}
	err = s.serve()
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) serve() error {
	listener, err := s.listen()
	if err != nil {
		return err
	}
	link, err := s.secure(listener.Addr().(*net.TCPAddr))
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	if s.http.TLSConfig != nil {
		listener = tls.NewListener(listener, s.http.TLSConfig)
	}
	go func() {
		err := s.http.Serve(listener)
		if !errors.Is(err, http.ErrServerClosed) {
			s.options.Log.Warn().Err(err).Msg("the dashboard has stopped")
		}
	}()
	// A browser sends the part after # to nobody: not in requests, and not in referrers.
	err = cmp.Or(
		secret.Write(s.path(TokenFile), []byte(s.token)),
		secret.Write(s.path(LinkFile), fmt.Appendf(nil, "%s#%s\n", link, s.token)),
	)
	if err != nil {
		return err
	}
	s.options.Log.Info().Stringer("address", link).Str("link", s.path(LinkFile)).Msg("the dashboard is ready")
	return nil
}

func (s *Server) listen() (net.Listener, error) {
	address := s.options.Listen
	listener, err := net.Listen("tcp", address.String())
	if err == nil || address.Port == 0 {
		return listener, err
	}
	s.options.Log.Warn().Err(err).Msg("the dashboard tries another port")
	address.Port = 0
	return net.Listen("tcp", address.String())
}

// secure sets up TLS if other machines can connect, and returns where the page is.
func (s *Server) secure(address *net.TCPAddr) (*url.URL, error) {
	if address.IP.IsLoopback() {
		return &url.URL{Scheme: "http", Host: address.String(), Path: "/"}, nil
	}
	machine, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = machine
	}
	err = secret.EnsureCertificate(s.path(CertificateFile), s.path(keyFile), host, machine, "localhost", "127.0.0.1", "::1")
	if err != nil {
		return nil, err
	}
	certificate, err := tls.LoadX509KeyPair(s.path(CertificateFile), s.path(keyFile))
	if err != nil {
		return nil, fmt.Errorf("reading %s and %s: %w", CertificateFile, keyFile, err)
	}
	s.http.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	s.options.Log.Info().Str("sha256", fmt.Sprintf("%x", sha256.Sum256(certificate.Certificate[0]))).Msg("the dashboard's certificate")
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(host, strconv.Itoa(address.Port)), Path: "/"}, nil
}

func (s *Server) path(name string) string { return filepath.Join(s.options.Dir, name) }

// Close stops serving, and cuts off downloads.
func (s *Server) Close() {
	_ = s.http.Close()
	s.farm.Close()
	s.bundling <- struct{}{} // Waits for a bundle that is being written.
	s.removeLeftovers()
}

// removeLeftovers takes the link away, since somebody else may be next to listen where it points.
func (s *Server) removeLeftovers() {
	_ = os.Remove(s.path(LinkFile))
	_ = os.RemoveAll(s.path(downloadsDir))
}

// debugWriter keeps failed handshakes, which any port scan causes, out of the ordinary log.
type debugWriter struct{ log zerolog.Logger }

func (w debugWriter) Write(line []byte) (int, error) {
	w.log.Debug().Msgf("dashboard: %s", line)
	return len(line), nil
}
