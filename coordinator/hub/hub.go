// Package hub is the coordinator's end of the queue: the farm's keys, its access files and the embedded NATS server.
package hub

import (
	"errors"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/jobs/queue"
)

// Options say where a coordinator is to be found.
type Options struct {
	// Listen is the embedded server's HOST:PORT. The default is loopback. Port 0 means the
	// port of last time if that is free, and otherwise any.
	Listen string
	// Advertise is the HOST or HOST:PORT that others connect to, if not what Listen implies.
	Advertise string
	// Lab is a NATS server for workers and clients, if its URL is set. Viewers still come to the embedded one, because
	// whoever can log in to the lab's could delete the farm's streams.
	Lab queue.Server
}

// Hub is the coordinator's connections, and the embedded server.
type Hub struct {
	// Conn carries the jobs, and the calls of all but viewers.
	*queue.Conn
	// local leads to the embedded server. Without a lab's server, it is Conn.
	local     *queue.Conn
	listeners []queue.Listener

	keys     *farmKeys
	dir      string
	address  string
	lab      queue.Server
	embedded *server.Server
}

// Open starts or joins NATS for the farm in dir.
func Open(dir string, options Options, log zerolog.Logger) (*Hub, error) {
	keys, err := loadKeys(dir)
	if err != nil {
		return nil, err
	}
	h := &Hub{keys: keys, dir: dir, lab: options.Lab}
	err = h.embed(options, log)
	if err != nil {
		return nil, err
	}
	err = h.connect(log)
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *Hub) connect(log zerolog.Logger) (err error) {
	withoutTLS := func(o *nats.Options) error {
		o.Secure, o.TLSConfig = false, nil // Nothing leaves the process.
		return nil
	}
	h.local, err = queue.Connect(h.keys.embeddedAccess(queue.Full, h.address), log, nats.InProcessServer(h.embedded), withoutTLS)
	h.Conn = h.local
	if err == nil && h.lab.URL != "" {
		h.Conn, err = queue.Connect(h.Access(queue.Full), log)
	}
	if err != nil {
		return err
	}
	full, fullErr := h.Listen(queue.Full, h.keys.Sealing[queue.Full])
	viewer, viewerErr := h.local.Listen(queue.Viewer, h.keys.Sealing[queue.Viewer])
	h.listeners = []queue.Listener{full, viewer}
	return errors.Join(fullErr, viewerErr)
}

// Listeners returns where the calls of each role arrive.
func (h *Hub) Listeners() []queue.Listener { return h.listeners }

// Access returns the way in for a role.
func (h *Hub) Access(role queue.Role) *queue.Access {
	if role == queue.Full && h.lab.URL != "" {
		return &queue.Access{Farm: h.keys.Farm, Role: role, Key: h.keys.Sealing[role], Server: h.lab}
	}
	return h.keys.embeddedAccess(role, h.address)
}

// Announce writes the access files, once the handlers are in place.
func (h *Hub) Announce() error {
	return errors.Join(h.Flush(), h.local.Flush(),
		writeSecret(filepath.Join(h.dir, queue.ViewerFile), h.Access(queue.Viewer)),
		writeSecret(filepath.Join(h.dir, queue.AccessFile), h.Access(queue.Full)))
}

// Close disconnects and stops the embedded server.
func (h *Hub) Close() {
	for _, conn := range []*queue.Conn{h.Conn, h.local} {
		if conn != nil {
			conn.Close()
		}
	}
	h.embedded.Shutdown()
	h.embedded.WaitForShutdown()
}
