package queue

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

// ReconnectWithin bounds the pause between two attempts to reach NATS.
const ReconnectWithin = 1500 * time.Millisecond

const dialTimeout = 5 * time.Second

// ErrUnreachable says that no coordinator answered. The call may or may not have taken effect.
var ErrUnreachable = errors.New("no coordinator answers")

// Conn is a connection to a farm. It reconnects for ever, and is safe for concurrent use.
type Conn struct {
	access  *Access
	nats    *nats.Conn
	streams jetstream.JetStream
	seal    seal
	// folderChecked says that the coordinator has been shown to serve access.Folder.
	folderChecked atomic.Bool

	// mu guards the fields below.
	mu        sync.Mutex
	link      context.Context // Ends when the connection drops, and with it all calls under way.
	dropLink  context.CancelFunc
	consumers map[string]jetstream.Consumer
}

// Await returns at once, and connects in the background whenever the farm can be reached.
func Await(access *Access, log zerolog.Logger) (*Conn, error) {
	return Connect(access, log, nats.RetryOnFailedConnect(true))
}

// Connect connects now, or fails with ErrUnreachable.
func Connect(access *Access, log zerolog.Logger, extra ...nats.Option) (*Conn, error) {
	own, err := newSeal(access.Key)
	if err != nil {
		return nil, err
	}
	c := &Conn{access: access, seal: own, consumers: map[string]jetstream.Consumer{}}
	c.link, c.dropLink = context.WithCancel(context.Background())
	url, options, err := access.login()
	if err != nil {
		return nil, err
	}
	options = append(options,
		nats.Name("solverfarm"), nats.CustomInboxPrefix(inboxPrefix(access.Farm, access.Role)), nats.Timeout(dialTimeout),
		nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(ReconnectWithin/3), nats.ReconnectJitter(ReconnectWithin/2, ReconnectWithin/2),
		nats.ReconnectBufSize(-1), // What is said during an outage would be stale after it.
		nats.PingInterval(10*time.Second), nats.FlusherTimeout(10*time.Second),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.renewLink() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn().Err(err).Msg("NATS") }))
	c.nats, err = nats.Connect(url, append(options, extra...)...)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrUnreachable, access.Where(), err)
	}
	c.streams, err = jetstream.New(c.nats)
	return c, err
}

func (a *Access) login() (url string, options []nats.Option, err error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if a.Server.Authority != "" || a.Address != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(a.Server.Authority)) {
			return "", nil, errors.New("the NATS server's certificate is not in PEM")
		}
		options = append(options, nats.Secure(config))
	}
	if a.Server.Credentials != "" {
		options = append(options, nats.UserCredentialBytes([]byte(a.Server.Credentials)))
	}
	if a.Address == "" {
		return a.Server.URL, options, nil
	}
	config.ServerName = ServerName
	return ServerName, append(options, nats.UserInfo(string(a.Role), a.Server.Password), nats.SetCustomDialer(follower{a}), nats.SkipHostLookup()), nil
}

// follower dials wherever the access file points now, so that a coordinator can come back on another port or host.
type follower struct{ access *Access }

func (f follower) Dial(network, _ string) (net.Conn, error) {
	address := f.access.Address
	if current, err := ReadAccess(f.access.path); err == nil && current.Farm == f.access.Farm && current.Address != "" {
		address = current.Address
	}
	return net.DialTimeout(network, address, dialTimeout)
}

func (c *Conn) renewLink() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLink()
	c.link, c.dropLink = context.WithCancel(context.Background())
	clear(c.consumers)
}

// within bounds a call by a time and by the life of the connection.
func (c *Conn) within(ctx context.Context, limit time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	c.mu.Lock()
	defer c.mu.Unlock()
	stop := context.AfterFunc(c.link, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Connected reports whether NATS can be reached at the moment.
func (c *Conn) Connected() bool { return c.nats.IsConnected() }

// Flush waits until the server has all that was sent.
func (c *Conn) Flush() error { return c.nats.Flush() }

// Close disconnects.
func (c *Conn) Close() { c.nats.Close() }

func callSubject(farm string, role Role, method string) string {
	return "solverfarm." + farm + ".call." + string(role) + "." + method
}

func inboxPrefix(farm string, role Role) string {
	return "solverfarm." + farm + ".inbox." + string(role)
}

// Subjects returns all that a role has to publish and subscribe to, if it only makes calls.
func Subjects(farm string, role Role) (publish, subscribe string) {
	return callSubject(farm, role, ">"), inboxPrefix(farm, role) + ".>"
}
