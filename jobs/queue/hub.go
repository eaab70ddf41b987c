package queue

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// HubOptions say where a coordinator is to be found.
type HubOptions struct {
	// Listen is the embedded server's HOST:PORT. The default is loopback. Port 0 means the
	// port of last time if that is free, and otherwise any.
	Listen string
	// Advertise is the HOST or HOST:PORT that others connect to, if not what Listen implies.
	Advertise string
	// Lab is a NATS server to use instead of the embedded one, if its URL is set.
	Lab Server
}

// Hub is the coordinator's connection, with the embedded server if there is one.
type Hub struct {
	*Conn
	Keys     *Keys
	dir      string
	address  string
	lab      Server
	embedded *server.Server
}

// OpenHub starts or joins NATS for the farm in dir.
func OpenHub(dir string, options HubOptions, log zerolog.Logger) (*Hub, error) {
	keys, err := LoadKeys(dir)
	if err != nil {
		return nil, err
	}
	h := &Hub{Keys: keys, dir: dir, lab: options.Lab}
	var extra []nats.Option
	if options.Lab.URL == "" {
		if err := h.embed(options, log); err != nil {
			return nil, err
		}
		extra = append(extra, nats.InProcessServer(h.embedded), func(o *nats.Options) error {
			o.Secure, o.TLSConfig = false, nil // Nothing leaves the process.
			return nil
		})
	}
	if h.Conn, err = connect(h.Access(Full), log, extra...); err == nil {
		h.seals[Viewer], err = newSeal(keys.Sealing[Viewer])
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Access returns the way in for a role.
func (h *Hub) Access(role Role) *Access { return h.Keys.access(role, h.address, h.lab) }

// Announce writes the access files, once the handlers are in place.
func (h *Hub) Announce() error {
	return errors.Join(h.nats.Flush(),
		writeSecret(filepath.Join(h.dir, ViewerFile), h.Access(Viewer)),
		writeSecret(filepath.Join(h.dir, AccessFile), h.Access(Full)))
}

// Close disconnects and stops the embedded server.
func (h *Hub) Close() {
	if h.Conn != nil {
		h.Conn.Close()
	}
	if h.embedded != nil {
		h.embedded.Shutdown()
		h.embedded.WaitForShutdown()
	}
}

func (h *Hub) embed(options HubOptions, log zerolog.Logger) error {
	listen, err := net.ResolveTCPAddr("tcp", cmp.Or(options.Listen, "127.0.0.1:0"))
	if err != nil {
		return usage.Errorf("--listen must be HOST:PORT, such as 0.0.0.0:4222: %w", err)
	}
	if listen.Port, err = h.choosePort(*listen); err != nil {
		return err
	}
	host, reachedAt := listen.IP.String(), listen.IP.String()
	if listen.IP == nil || listen.IP.IsUnspecified() {
		host = "0.0.0.0"
		if reachedAt, err = os.Hostname(); err != nil {
			return err
		}
	}
	if h.embedded, err = server.NewServer(h.serverOptions(host, listen.Port)); err != nil {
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
	if last, err := ReadAccess(filepath.Join(h.dir, AccessFile)); err == nil && !chosen {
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
	viewer := &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{callSubject(h.Keys.Farm, Viewer, ">")}},
		Subscribe: &server.SubjectPermission{Allow: []string{inboxPrefix(h.Keys.Farm, Viewer) + ".>"}},
	}
	return &server.Options{
		Host: host, Port: port, NoSigs: true,
		TLSConfig: h.Keys.serverTLS(), TLSTimeout: 30, AuthTimeout: 30, // Thousands of workers may arrive at once.
		Users: []*server.User{
			{Username: string(Full), Password: h.Keys.Passwords[Full]},
			{Username: string(Viewer), Password: h.Keys.Passwords[Viewer], Permissions: viewer},
		},
		// Streams live in memory, but the server insists on a folder.
		JetStream: true, StoreDir: h.dir, JetStreamMaxMemory: 1 << 30, JetStreamMaxStore: 1 << 20,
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
