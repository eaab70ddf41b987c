//go:build linux

package dashboard_test

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/dashboard"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// markup is what a solver or a file's name might hold.
const markup = `<img src=x onerror=alert(1)>`

const sweepFile = `problem = "echo"
solvers = ["mine"]
runs    = 1

[commands.mine]
run       = ["sh", "-c", 'cat "$1" >&2; grep answer "$1"', "sh", "{instance}"]
objective = 'answer (\d+)'

[[instances]]
`

// farm is a folder in which real solverfarm processes run.
type farm struct {
	t            *testing.T
	program, dir string
	link         *url.URL
	client       *http.Client
}

func newFarm(t *testing.T, program string) *farm {
	f := &farm{t: t, program: program, dir: t.TempDir(), client: http.DefaultClient}
	for name, text := range map[string]string{
		"good.txt":      "answer 1\n",
		markup + ".txt": "cannot parse line 3:\n</pre>" + markup + "\n",
		"clean.toml":    sweepFile + `files = "good.txt"`,
		"flawed.toml":   sweepFile + `files = "*.txt"`,
		"huge.toml":     sweepFile + "files = \"good.txt\"\nmemory = \"64GB\"\n",
	} {
		must(t, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
	}
	return f
}

func (f *farm) command(args ...string) *exec.Cmd {
	cmd := exec.Command(f.program, append(args, "--farm", ".")...)
	cmd.Dir = f.dir
	return cmd
}

func (f *farm) run(status int, args ...string) {
	f.t.Helper()
	cmd := f.command(args...)
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status {
		f.t.Fatalf("%v: %v, want exit status %d\n%s", args, err, status, output)
	}
}

// start logs to a file that is named after the command, and returns once that says "is ready".
func (f *farm) start(args ...string) (stop func()) {
	log, err := os.Create(filepath.Join(f.dir, args[0]+".log"))
	must(f.t, err)
	defer log.Close()
	cmd := f.command(append(args, "--verbose")...)
	cmd.Stdout, cmd.Stderr = log, log
	must(f.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}
	f.t.Cleanup(stop)
	for deadline := time.Now().Add(time.Minute); !strings.Contains(f.read(args[0]+".log"), "the "+args[0]+" is ready"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("%v did not start:\n%s", args, f.read(args[0]+".log"))
		}
	}
	return stop
}

func (f *farm) startCoordinator(address string, flags ...string) (stop func()) {
	stop = f.start(append([]string{"coordinator", "--dashboard", address}, flags...)...)
	var err error
	f.link, err = url.Parse(strings.TrimSpace(f.read(dashboard.LinkFile)))
	must(f.t, err)
	return stop
}

// measure leaves a sweep that went well, one with a crash, and one that no worker has the memory for.
func (f *farm) measure() {
	f.start("worker", "--slots", "1", "--memory", "1GB")
	f.run(0, "submit", "huge.toml")
	f.run(0, "submit", "clean.toml", "--wait")
	f.run(3, "submit", "flawed.toml", "--wait")
}

func (f *farm) read(name string) string {
	f.t.Helper()
	text, err := os.ReadFile(filepath.Join(f.dir, name))
	must(f.t, err)
	return string(text)
}

func (f *farm) request(method, path, token string, status int) (string, http.Header) {
	f.t.Helper()
	request, err := http.NewRequest(method, f.link.Scheme+"://"+f.link.Host+path, nil)
	must(f.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := f.client.Do(request)
	must(f.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		f.t.Fatalf("%s %s: %s, %v; want %d\n%s", method, path, response.Status, err, status, body)
	}
	return string(body), response.Header
}

func (f *farm) get(path string) string {
	f.t.Helper()
	body, _ := f.request(http.MethodGet, path, f.read(dashboard.TokenFile), http.StatusOK)
	return body
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestDashboard(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program and starts a browser")
	}
	program := testenv.Binary(t)
	for name, test := range map[string]func(*testing.T, *farm){
		"Token": testToken, "Restart": testRestart, "Metrics": testMetrics, "BusyPort": testBusyPort, "Off": testOff, "Logs": testLogs, "Browser": testBrowser,
	} {
		t.Run(name, func(t *testing.T) { test(t, newFarm(t, program)) })
	}
}
