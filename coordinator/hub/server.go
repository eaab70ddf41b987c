package hub

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// embed starts the embedded server, and finds the address at which others reach it.
func (h *Hub) embed(options Options, log zerolog.Logger) error {
	listen, err := net.ResolveTCPAddr("tcp", cmp.Or(options.Listen, "127.0.0.1:0"))
	if err != nil {
		return usage.Errorf("--listen must be HOST:PORT, such as 0.0.0.0:4222: %w", err)
	}
	listen.Port, err = h.choosePort(*listen)
	if err != nil {
		return err
	}
	host, reachedAt := listen.IP.String(), listen.IP.String()
	if listen.IP == nil || listen.IP.IsUnspecified() {
		host = "0.0.0.0"
		reachedAt, err = os.Hostname()
		if err != nil {
			return err
		}
	}
	h.embedded, err = server.NewServer(h.serverOptions(host, listen.Port))
	if err != nil {
		return err
	}
	failures := make(chan error, 1)
	h.embedded.SetLogger(serverLog{log, failures}, false, false)
	h.embedded.Start()
	if len(failures) > 0 || !h.embedded.ReadyForConnections(30*time.Second) {
		h.embedded.Shutdown()
		close(failures)
		return fmt.Errorf("starting NATS: %w", cmp.Or(<-failures, os.ErrDeadlineExceeded))
	}
	h.address = options.Advertise
	if _, _, err := net.SplitHostPort(h.address); err != nil {
		h.address = net.JoinHostPort(cmp.Or(options.Advertise, reachedAt), strconv.Itoa(h.embedded.Addr().(*net.TCPAddr).Port))
	}
	return nil
}

// choosePort prefers last time's port, so that copies of the access files keep working.
func (h *Hub) choosePort(listen net.TCPAddr) (int, error) {
	chosen := listen.Port != 0
	if last, err := queue.ReadAccess(filepath.Join(h.dir, queue.ViewerFile)); err == nil && !chosen {
		_, port, _ := net.SplitHostPort(last.Address)
		listen.Port, _ = strconv.Atoi(port)
	}
	if listen.Port == 0 {
		return server.RANDOM_PORT, nil
	}
	probe, err := net.ListenTCP("tcp", &listen)
	if err == nil {
		return listen.Port, probe.Close()
	} else if chosen {
		return 0, err
	}
	return server.RANDOM_PORT, nil
}

func (h *Hub) serverOptions(host string, port int) *server.Options {
	publish, subscribe := queue.Subjects(h.keys.Farm, queue.Viewer)
	viewer := &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{publish}},
		Subscribe: &server.SubjectPermission{Allow: []string{subscribe}},
	}
	return &server.Options{
		Host: host, Port: port, NoSigs: true,
		TLSConfig: h.keys.serverTLS(), TLSTimeout: 30, AuthTimeout: 30, // Thousands of workers may arrive at once.
		Users: []*server.User{
			{Username: string(queue.Full), Password: h.keys.Passwords[queue.Full]},
			{Username: string(queue.Viewer), Password: h.keys.Passwords[queue.Viewer], Permissions: viewer},
		},
		// Streams live in memory, but the server insists on a folder.
		JetStream: h.lab.URL == "", StoreDir: h.dir, JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 20,
	}
}

// serverLog passes on what an operator can act on.
type serverLog struct {
	log      zerolog.Logger
	failures chan error
}

func (serverLog) Noticef(string, ...any) {}
func (serverLog) Debugf(string, ...any)  {}
func (serverLog) Tracef(string, ...any)  {}

func (l serverLog) Warnf(format string, v ...any)  { l.log.Debug().Msgf("NATS: "+format, v...) }
func (l serverLog) Errorf(format string, v ...any) { l.log.Debug().Msgf("NATS: "+format, v...) }

func (l serverLog) Fatalf(format string, v ...any) {
	select {
	case l.failures <- fmt.Errorf(format, v...):
	default:
	}
}
