//go:build slow && linux

package faults

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

// lastHost gives every server a loopback address of its own, so that parallel seeds cannot take each other's ports.
var lastHost atomic.Uint32

func freeAddress(r *trial) string {
	host := lastHost.Add(1)
	listener, err := net.Listen("tcp", fmt.Sprintf("127.9.%d.%d:0", host/250, 1+host%250))
	r.check(err)
	defer listener.Close()
	return listener.Addr().String()
}

// labServer is a nats-server process that asks for a password.
type labServer struct {
	*farmtest.Process
	name, address, cluster string
}

func (s *labServer) url() string { return "nats://lab:secret@" + s.address }

func (s *labServer) start(r *trial) {
	r.Write(s.name+".conf", fmt.Sprintf("server_name: %s\nlisten: %q\njetstream { store_dir: %q }\nauthorization { user: lab, password: secret }\n%s",
		s.name, s.address, r.Path(s.name), s.cluster))
	s.Process = r.Launch(exec.Command(farmtest.Program(r.t, "github.com/nats-io/nats-server/v2"), "-c", r.Path(s.name+".conf")))
	s.AwaitLog("Server is ready")
}

func startLab(r *trial, size int) (servers []*labServer) {
	var urls, routes []string
	for range size {
		routes = append(routes, freeAddress(r))
	}
	for i := range size {
		s := &labServer{name: fmt.Sprint("nats", i), address: freeAddress(r)}
		if size > 1 {
			s.cluster = fmt.Sprintf(`cluster { name: lab, listen: %q, routes: ["nats://%s"] }`, routes[i], strings.Join(routes, `", "nats://`))
		}
		s.start(r)
		servers, urls = append(servers, s), append(urls, s.url())
	}
	r.serverFlags = []string{"--nats", strings.Join(urls, ",")}
	return servers
}

func killNATS(r *trial) {
	server := startLab(r, 1)[0]
	r.begin()
	server.Kill()
	r.pause(2 * lease)
	server.start(r)
}

// eachStream visits the farm's streams on a lab's server.
func eachStream(r *trial, server *labServer, visit func(jetstream.JetStream, *jetstream.StreamInfo)) {
	conn, err := nats.Connect(server.url())
	r.check(err)
	defer conn.Close()
	streams, err := jetstream.New(conn)
	r.check(err)
	for info := range streams.ListStreams(r.t.Context()).Info() {
		visit(streams, info)
	}
}

// loseClusterNode mostly kills the node that holds the jobs, which hurts most.
func loseClusterNode(r *trial) {
	servers := startLab(r, 3)
	r.begin()
	victim := servers[r.random.IntN(len(servers))]
	if r.random.IntN(4) > 0 {
		eachStream(r, victim, func(_ jetstream.JetStream, info *jetstream.StreamInfo) {
			for _, server := range servers {
				if server.name == info.Cluster.Leader {
					victim = server
				}
			}
		})
	}
	victim.Kill()
}

func deleteStore(r *trial) {
	if r.random.IntN(3) == 0 {
		r.begin()
		r.check(os.RemoveAll(r.Path(".solverfarm/jetstream")))
		r.coordinator.Kill()
		r.startCoordinator()
		return
	}
	server := startLab(r, 1)[0]
	r.begin()
	r.check(os.RemoveAll(r.Path(server.name)))
	switch how := r.random.IntN(3); how {
	case 0:
		server.Kill()
		server.start(r)
	default:
		eachStream(r, server, func(streams jetstream.JetStream, info *jetstream.StreamInfo) {
			if stream, err := streams.Stream(r.t.Context(), info.Config.Name); err == nil && how == 1 {
				_ = stream.Purge(r.t.Context())
			} else {
				_ = streams.DeleteStream(r.t.Context(), info.Config.Name)
			}
		})
	}
}

// link carries a worker's connections, and can hold back all that is sent.
type link struct {
	cut   sync.RWMutex
	mu    sync.Mutex
	conns []net.Conn
}

func (l *link) serve(listener net.Listener, target string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", target)
		if err != nil {
			near.Close()
			continue
		}
		l.mu.Lock()
		l.conns = append(l.conns, near, far)
		l.mu.Unlock()
		go l.pump(near, far)
		go l.pump(far, near)
	}
}

func (l *link) pump(from, to net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		l.cut.RLock()
		_, _ = to.Write(buffer[:n])
		l.cut.RUnlock()
		if err != nil {
			return
		}
	}
}

// partition cuts a worker off for longer than its lease. When it heals, what was held back arrives late or never.
func partition(r *trial) {
	r.submit()
	access, err := queue.ReadAccess(r.Path(".solverfarm/access.json"))
	r.check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	r.t.Cleanup(func() { listener.Close() })
	between := &link{}
	go between.serve(listener, access.Address)
	access.Address = listener.Addr().String()
	copied, err := json.Marshal(access)
	r.check(err)
	r.Write("far.json", string(copied))

	r.startWorker("--access", "far.json")
	farmtest.Eventually(r.t, "a job was done", func() bool { return r.Status("trial").Done > 0 })
	between.cut.Lock()
	if r.random.IntN(2) == 0 {
		r.startWorker()
	}
	r.coordinator.AwaitLog("a worker vanished")
	r.pause(lease)
	r.snapshot()
	if between.mu.Lock(); r.random.IntN(2) == 0 {
		for _, conn := range between.conns {
			conn.Close()
		}
	}
	between.mu.Unlock()
	between.cut.Unlock()
	time.Sleep(time.Second)
}

// useStrictNATS measures through a server that demands a size of every stream, allows a few jobs in each, and hands out
// two at a time.
func useStrictNATS(r *trial) {
	address := freeAddress(r)
	r.Write("strict.conf", fmt.Sprintf(`listen: %q
jetstream { store_dir: %q, limits { max_request_batch: 2 } }
accounts { lab { jetstream { max_mem: 64MB, max_bytes_required: true, mem_max_stream_bytes: 4096 }, users: [{user: lab, password: secret}] } }
`, address, r.Path("strict")))
	r.Launch(exec.Command(farmtest.Program(r.t, "github.com/nats-io/nats-server/v2"), "-c", r.Path("strict.conf"))).AwaitLog("Server is ready")
	r.serverFlags = []string{"--nats", "nats://lab:secret@" + address}
	r.begin()
	r.snapshots = append(r.snapshots, r.Pull("trial", "--access", ".solverfarm/viewer.json"))
}
