package queue_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/coordinator/hub"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// testHub counts the cancel commands that reach its handler.
type testHub struct {
	*hub.Hub
	dir       string
	cancelled atomic.Int32
}

func openHub(t *testing.T, options hub.Options) *testHub {
	t.Helper()
	dir := t.TempDir()
	h := &testHub{Hub: testenv.Sure(hub.Open(dir, options, zerolog.Nop())), dir: dir}
	t.Cleanup(h.Close)
	err := errors.Join(
		queue.Cancel.Handle(h.Hub, func(*farmpb.SweepCommand) (*farmpb.Empty, error) { h.cancelled.Add(1); return &farmpb.Empty{}, nil }),
		queue.Status.Handle(h.Hub, func(request *farmpb.StatusRequest) (*farmpb.FarmStatus, error) {
			return &farmpb.FarmStatus{Problems: []string{request.Name}}, nil
		}),
		h.Announce())
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func (h *testHub) join(t *testing.T, file string) *queue.Conn {
	conn := testenv.Sure(queue.Connect(testenv.Sure(queue.ReadAccess(filepath.Join(h.dir, file))), zerolog.Nop()))
	t.Cleanup(conn.Close)
	return conn
}

func TestDefaultsAreClosed(t *testing.T) {
	h := openHub(t, hub.Options{})
	access := h.Access(queue.Full)
	if !access.LoopbackOnly() || !h.join(t, queue.AccessFile).NATS().TLSRequired() {
		t.Errorf("it listens on %s, or without TLS", access.Address)
	}
	for _, name := range []string{queue.AccessFile, queue.ViewerFile, "keys.json"} {
		if mode := testenv.Sure(os.Stat(filepath.Join(h.dir, name))).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
	viewer := string(testenv.Sure(os.ReadFile(filepath.Join(h.dir, queue.ViewerFile))))
	if strings.Contains(viewer, access.Server.Password) || bytes.Equal(h.Access(queue.Viewer).Key, access.Key) {
		t.Error("the viewer's file holds a secret of the full one")
	}
	wrongPassword, otherServer := h.Access(queue.Full), h.Access(queue.Full)
	wrongPassword.Server.Password = h.Access(queue.Viewer).Server.Password
	otherServer.Server.Authority = openHub(t, hub.Options{}).Access(queue.Full).Server.Authority
	for _, access := range []*queue.Access{wrongPassword, otherServer} {
		if _, err := queue.Connect(access, zerolog.Nop()); err == nil {
			t.Errorf("%+v got in", access)
		}
	}
}

func TestViewerCanOnlyWatch(t *testing.T) {
	h := openHub(t, hub.Options{})
	viewer := h.join(t, queue.ViewerFile)
	if status := testenv.Sure(queue.Status.Call(t.Context(), viewer, &farmpb.StatusRequest{Name: "x"})); status.Problems[0] != "x" {
		t.Errorf("got %v", status)
	}
	if _, err := queue.Cancel.Call(t.Context(), viewer, &farmpb.SweepCommand{}); err == nil {
		t.Error("a viewer's cancel was accepted")
	}
	// A client that skips its own check gets no further.
	stream := testenv.Sure(h.NewStream(t.Context()))
	overheard := testenv.Sure(viewer.NATS().SubscribeSync("solverfarm.>"))
	for _, role := range []queue.Role{queue.Full, queue.Viewer} {
		subject := queue.CallSubject(h.Access(queue.Full).Farm, role, "cancel")
		_, _ = viewer.NATS().Request(subject, testenv.Sure(viewer.Sealed(subject, &farmpb.SweepCommand{})), 100*time.Millisecond)
	}
	subject := queue.CallSubject(h.Access(queue.Full).Farm, queue.Viewer, "status")
	_ = viewer.NATS().PublishRequest(subject, h.JobSubject(stream.Name), testenv.Sure(viewer.Sealed(subject, &farmpb.StatusRequest{})))
	testenv.Sure(queue.Status.Call(t.Context(), viewer, &farmpb.StatusRequest{}))
	if err := stream.Publish(t.Context(), []*farmpb.Job{{}}); err != nil || h.cancelled.Load() > 0 {
		t.Errorf("the viewer cancelled %d times, or wrote to a stream: %v", h.cancelled.Load(), err)
	}
	if message, _ := overheard.NextMsg(100 * time.Millisecond); message != nil {
		t.Errorf("the viewer overheard %s", message.Subject)
	}
}

// labServer starts a server in operator mode, and returns how to log in with a credentials file.
func labServer(t *testing.T) queue.Server {
	operator, account, system, user := testenv.Sure(nkeys.CreateOperator()), testenv.Sure(nkeys.CreateAccount()), testenv.Sure(nkeys.CreateAccount()), testenv.Sure(nkeys.CreateUser())
	resolver := &server.MemAccResolver{}
	for _, owner := range []nkeys.KeyPair{account, system} {
		claims := jwt.NewAccountClaims(testenv.Sure(owner.PublicKey()))
		if owner == account {
			claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, Streams: -1, Consumer: -1}
		}
		_ = resolver.Store(claims.Subject, testenv.Sure(claims.Encode(operator)))
	}
	lab := testenv.Sure(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(), AccountResolver: resolver,
		SystemAccount:    testenv.Sure(system.PublicKey()),
		TrustedOperators: []*jwt.OperatorClaims{testenv.Sure(jwt.DecodeOperatorClaims(testenv.Sure(jwt.NewOperatorClaims(testenv.Sure(operator.PublicKey())).Encode(operator))))},
	}))
	lab.Start()
	t.Cleanup(lab.Shutdown)
	if !lab.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	token := testenv.Sure(jwt.NewUserClaims(testenv.Sure(user.PublicKey())).Encode(account))
	return queue.Server{URL: lab.ClientURL(), Credentials: string(testenv.Sure(jwt.FormatUserConfig(token, testenv.Sure(user.Seed()))))}
}

func TestOthersOnALabServerLearnAndChangeNothing(t *testing.T) {
	lab := labServer(t)
	h := openHub(t, hub.Options{Lab: lab})
	other := testenv.Sure(nats.Connect(lab.URL, nats.UserCredentialBytes([]byte(lab.Credentials))))
	defer other.Close()
	overheard := testenv.Sure(other.SubscribeSync("solverfarm.>"))
	_ = other.Flush()

	member, stream := h.join(t, queue.AccessFile), testenv.Sure(h.NewStream(t.Context()))
	testenv.Sure(queue.Status.Call(t.Context(), member, &farmpb.StatusRequest{Name: "confidential"}))
	if err := stream.Publish(t.Context(), []*farmpb.Job{{Instance: &farmpb.Instance{Generator: "confidential"}}}); err != nil {
		t.Fatal(err)
	}
	var heard []*nats.Msg
	for message, _ := overheard.NextMsg(time.Minute); message != nil; message, _ = overheard.NextMsg(100 * time.Millisecond) {
		heard = append(heard, message)
		if bytes.Contains(message.Data, []byte("confidential")) {
			t.Errorf("%s is in plain text", message.Subject)
		}
	}
	// What was sealed for one purpose is worthless for another.
	for _, message := range heard {
		_ = other.PublishRequest(queue.CallSubject(h.Access(queue.Full).Farm, queue.Full, "cancel"), queue.InboxPrefix(h.Access(queue.Full).Farm, queue.Full)+".x", message.Data)
	}
	testenv.Sure(other.Request(h.JobSubject(stream.Name), heard[0].Data, time.Minute))
	testenv.Sure(queue.Cancel.Call(t.Context(), member, &farmpb.SweepCommand{}))
	if fetched := testenv.Sure(member.Fetch(t.Context(), stream.Name, 10)); len(heard) < 3 || len(fetched) != 1 || h.cancelled.Load() != 1 {
		t.Errorf("%d messages were heard, %d jobs fetched and %d cancels handled", len(heard), len(fetched), h.cancelled.Load())
	}
}

func TestAnotherProtocolIsRefusedInWords(t *testing.T) {
	h := openHub(t, hub.Options{})
	conn := h.join(t, queue.AccessFile)
	conn.SpeakProtocol(queue.Protocol + 1)
	_, err := queue.Cancel.Call(t.Context(), conn, &farmpb.SweepCommand{})
	if !errors.Is(err, queue.ErrIncompatible) || !strings.Contains(err.Error(), "install the same version") || h.cancelled.Load() > 0 {
		t.Errorf("got %v", err)
	}
}

func TestStreamDeliversInOrderAndNoticesLoss(t *testing.T) {
	h := openHub(t, hub.Options{})
	worker, stream := h.join(t, queue.AccessFile), testenv.Sure(h.NewStream(t.Context()))
	var jobs []*farmpb.Job
	for job := range uint32(5) {
		jobs = append(jobs, &farmpb.Job{Lease: &farmpb.Lease{Job: job}})
	}
	if err := stream.Publish(t.Context(), jobs); err != nil {
		t.Fatal(err)
	}
	// The server tells its consumer of new messages a moment after it has stored them, so a worker asks again.
	var fetched []*farmpb.Job
	for deadline := time.Now().Add(time.Minute); len(fetched) < 3 && time.Now().Before(deadline); {
		fetched = append(fetched, testenv.Sure(worker.Fetch(t.Context(), stream.Name, 3-len(fetched)))...)
	}
	if !slices.EqualFunc(fetched, jobs[:3], func(a, b *farmpb.Job) bool { return a.Lease.Job == b.Lease.Job }) || testenv.Sure(stream.Delivered(t.Context())) != 3 {
		t.Fatalf("fetched %v", fetched)
	}
	_ = stream.Purge(t.Context())
	if delivered, err := stream.Delivered(t.Context()); err == nil && delivered != 5 {
		t.Error("jobs that were purged seem to be still waiting")
	}
	if err := h.DeleteStreams(t.Context(), nil); err != nil || stream.Publish(t.Context(), jobs) == nil {
		t.Errorf("a deleted stream took jobs (%v)", err)
	}
}

func TestWhereHidesPasswords(t *testing.T) {
	access := &queue.Access{Server: queue.Server{URL: "nats://lab:secret@a:4222, token@localhost:4222"}}
	if access.Where() != "a:4222,localhost:4222" || access.LoopbackOnly() {
		t.Errorf("got %s", access.Where())
	}
}

// strictServer demands a size of every stream, allows only small ones, and hands out at most three jobs at a time.
func strictServer(t *testing.T) queue.Server {
	config := filepath.Join(t.TempDir(), "lab.conf")
	testenv.Must(t, os.WriteFile(config, fmt.Appendf(nil, `listen: "127.0.0.1:-1"
jetstream { store_dir: %q, limits { max_request_batch: 3 } }
accounts { lab { jetstream { max_mem: 64MB, max_bytes_required: true, mem_max_stream_bytes: 4096 }, users: [{user: lab, password: secret}] } }
`, t.TempDir()), 0o600))
	options := testenv.Sure(server.ProcessConfigFile(config))
	options.NoSigs = true
	lab := testenv.Sure(server.NewServer(options))
	lab.Start()
	t.Cleanup(lab.Shutdown)
	if !lab.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return queue.Server{URL: "nats://lab:secret@" + lab.Addr().String()}
}

func TestAStrictLabServerDeliversEveryJobInOrder(t *testing.T) {
	const total = 200 // Several times what a stream may hold.
	h := openHub(t, hub.Options{Lab: strictServer(t)})
	worker, stream := h.join(t, queue.AccessFile), testenv.Sure(h.NewStream(t.Context()))
	var jobs []*farmpb.Job
	for job := range uint32(total) {
		jobs = append(jobs, &farmpb.Job{Lease: &farmpb.Lease{Job: job}})
	}
	testenv.Must(t, stream.Publish(t.Context(), jobs))
	for next := uint32(0); next < total; {
		fetched := testenv.Sure(worker.Fetch(t.Context(), stream.Name, 64))
		for _, job := range fetched {
			if job.Lease.Job != next {
				t.Fatalf("job %d came in place of %d", job.Lease.Job, next)
			}
			next++
		}
		if delivered := testenv.Sure(stream.Delivered(t.Context())); len(fetched) == 0 || delivered != uint64(next) {
			t.Fatalf("it stalls after %d jobs, with %d delivered", next, delivered)
		}
	}
}

func TestAViewerHasNoWayIntoALabServer(t *testing.T) {
	for _, lab := range []queue.Server{labServer(t), strictServer(t)} {
		h := openHub(t, hub.Options{Lab: lab})
		viewer := testenv.Sure(queue.ReadAccess(filepath.Join(h.dir, queue.ViewerFile)))
		if viewer.Server.URL != "" || viewer.Server.Credentials != "" || !viewer.LoopbackOnly() {
			t.Errorf("the viewer's file leads to %s", viewer.Where())
		}
		if status := testenv.Sure(queue.Status.Call(t.Context(), h.join(t, queue.ViewerFile), &farmpb.StatusRequest{Name: "x"})); status.Problems[0] != "x" {
			t.Errorf("the viewer got %v", status)
		}
	}
}

func TestLargeReportsWaitWithTheirWorkers(t *testing.T) {
	const senders = 40
	h, stored := openHub(t, hub.Options{}), make(chan struct{})
	testenv.Must(t, errors.Join(queue.Report.Handle(h.Hub, func(report *farmpb.Report) (*farmpb.Empty, error) {
		if len(report.Logs) > 0 {
			<-stored
		}
		return &farmpb.Empty{}, nil
	}), h.Flush()))
	answers := make(chan error)
	for range senders {
		go func() {
			_, err := queue.Report.Call(t.Context(), h.Conn, &farmpb.Report{Logs: []*farmpb.LogChunk{{Data: make([]byte, queue.ChunkSize)}}})
			answers <- err
		}()
	}
	const admitted = 32 // 16 MiB.
	for range senders - admitted {
		if err := <-answers; err == nil || !strings.Contains(err.Error(), "busy") {
			t.Fatalf("a report for which there is no room got %v", err)
		}
	}
	testenv.Sure(queue.Report.Call(t.Context(), h.Conn, &farmpb.Report{})) // A small one is not held up.
	close(stored)
	for range admitted {
		testenv.Must(t, <-answers)
	}
}

func TestKeysAreCheckedAndNotSharedWithACopy(t *testing.T) {
	farmIn := func(dir string) (string, error) {
		h, err := hub.Open(dir, hub.Options{}, zerolog.Nop())
		if err != nil {
			return "", err
		}
		defer h.Close()
		return h.Access(queue.Full).Farm, nil
	}
	dir, copied, moved := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "moved")
	original := testenv.Sure(farmIn(dir))
	testenv.Must(t, os.CopyFS(copied, os.DirFS(dir)))
	if testenv.Sure(farmIn(copied)) == original {
		t.Error("a copy has the original's keys")
	}
	testenv.Must(t, os.Rename(dir, moved))
	if testenv.Sure(farmIn(moved)) != original {
		t.Error("a farm that was moved has new keys")
	}
	keys := filepath.Join(moved, "keys.json")
	testenv.Must(t, os.WriteFile(keys, bytes.Replace(testenv.Sure(os.ReadFile(keys)), []byte(original), []byte("X"+original), 1), 0o600))
	if _, err := farmIn(moved); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("changed keys gave %v", err)
	}
}
