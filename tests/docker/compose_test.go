//go:build slow && linux

package docker

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/internal/bundletest"
)

func TestCompose(t *testing.T) {
	if cores, _ := proc.PhysicalCores(); len(cores) < 2 {
		testenv.Missing(t, "two cores")
	}
	p := newProject(t)
	// The default images cannot be pulled here, but they must at least reach the build.
	defaults := p.command("config")
	defaults.Env = os.Environ()
	if config := output(t, defaults); !strings.Contains(config, "GO_IMAGE: golang:") || !strings.Contains(config, "BASE_IMAGE: debian:") {
		t.Errorf("the base images have no defaults:\n%s", config)
	}
	p.compose("up", "--detach")
	example := p.awaitBundle("quickstart")
	example.ExpectWhole(t, int(p.status().Sweeps[0].Jobs))
	if info, err := os.Stat(filepath.Join(p.sweeps, "quickstart.bundle", "runs.csv")); err != nil || info.Sys().(*syscall.Stat_t).Uid != owner {
		t.Errorf("the bundle does not belong to its folder's owner: %v", err)
	}
	token := checkDashboard(t, p)
	password := checkNATS(t, p)
	for _, service := range []string{"nats", "coordinator", "worker"} {
		p.awaitState(service, "{{.State.Health.Status}}", "healthy")
		container := p.containers(service)[0]
		public := p.docker("inspect", container) + p.docker("top", container) + p.compose("logs", service)
		if strings.Contains(public, token) || strings.Contains(public, password) {
			t.Errorf("a secret shows in the settings, command line or log of %s", service)
		}
	}
	if files := p.docker("run", "--rm", "--network=none", "--entrypoint=sh", p.name, "-c", "echo /farm/* /nats/* /nats-login/*"); files != "/farm/* /nats/* /nats-login/*" {
		t.Errorf("the image holds %s", files)
	}
	if list := p.docker("run", "--rm", p.name, "list"); !strings.Contains(list, "maxflow") {
		t.Errorf("the image alone lists:\n%s", list)
	}
	checkScalingAndKills(t, p)

	// The volumes keep the results: with no worker, the bundle can only come from them.
	p.compose("down")
	testenv.Must(t, os.RemoveAll(filepath.Join(p.sweeps, "quickstart.bundle")))
	p.compose("run", "--rm", "-T", "sweep", "quickstart.toml")
	bundletest.Read(t, filepath.Join(p.sweeps, "quickstart.bundle")).ExpectWhole(t, len(example.Instances), example)
}

func trusting(t *testing.T, certificate, name string) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: name}
	if !config.RootCAs.AppendCertsFromPEM([]byte(certificate)) {
		t.Fatalf("not a certificate: %s", certificate)
	}
	return config
}

func checkDashboard(t *testing.T, p *project) (token string) {
	link, err := url.Parse(p.inCoordinator("cat", "dashboard.url"))
	testenv.Must(t, err)
	address := p.compose("port", "coordinator", "8750")
	if link.Scheme != "https" || link.Host != "localhost:8750" || !strings.HasPrefix(address, "127.0.0.1:") {
		t.Fatalf("the dashboard is at %s://%s, published on %s", link.Scheme, link.Host, address)
	}
	browser := http.Client{Transport: &http.Transport{TLSClientConfig: trusting(t, p.inCoordinator("cat", "dashboard.crt"), link.Hostname())}}
	for _, c := range []struct {
		scheme, token string
		status        int
	}{{"https", link.Fragment, http.StatusOK}, {"https", "wrong", http.StatusUnauthorized}, {"http", "wrong", http.StatusBadRequest}} {
		request, err := http.NewRequest(http.MethodGet, c.scheme+"://"+address+"/status", nil)
		testenv.Must(t, err)
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := browser.Do(request)
		testenv.Must(t, err)
		page, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || strings.Contains(string(page), "quickstart") != (c.status == http.StatusOK) {
			t.Errorf("%s: %s, want %d\n%s", c.scheme, response.Status, c.status, page)
		}
	}
	return link.Fragment
}

func checkNATS(t *testing.T, p *project) (password string) {
	login, err := url.Parse(p.inCoordinator("cat", "/nats-login/url"))
	testenv.Must(t, err)
	password, _ = login.User.Password()
	address := p.docker("inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", p.containers("nats")[0]) + ":4222"
	secure := nats.Secure(trusting(t, p.inCoordinator("cat", "/nats-login/certificate.pem"), login.Hostname()))
	if _, err := nats.Connect(address, secure); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("connecting without the password: %v", err)
	}
	conn, err := nats.Connect(address, secure, nats.UserInfo(login.User.Username(), password))
	testenv.Must(t, err)
	defer conn.Close()
	if !conn.TLSRequired() {
		t.Error("NATS takes connections without TLS")
	}
	return password
}

// gatedSweep's solver hangs on any instance but the first, for as long as the file hold exists.
const gatedSweep = `problem = "gate"
solvers = ["gate"]
runs    = 1

[commands.gate]
run       = ["sh", "-c", 'read n <"$1"; while [ $n != 1 ] && [ -e /sweeps/hold ]; do sleep 0.3; done; echo answer $n', "sh", "{instance}"]
objective = 'answer (\d+)'

[[instances]]
files = "*.txt"
`

func checkScalingAndKills(t *testing.T, p *project) {
	const jobs = 8
	files := map[string]string{"gated.toml": gatedSweep, "hold": ""}
	for n := 1; n <= jobs; n++ {
		files[fmt.Sprintf("%d.txt", n)] = strconv.Itoa(n) + "\n"
	}
	for name, text := range files {
		testenv.Must(t, os.WriteFile(filepath.Join(p.sweeps, name), []byte(text), 0o644))
	}
	p.settings = append(p.settings, "SWEEP=gated.toml")
	p.compose("up", "--detach", "--scale", "worker=2")
	eventually(t, "two workers are busy", func() bool {
		sweep := p.status().Sweeps[0]
		return sweep.Name == "gated" && sweep.Done == 1 && sweep.Running == 2
	})
	for _, worker := range p.status().Workers {
		if worker.Memory >= 1<<30 {
			t.Errorf("a worker counts on %d bytes, more than its container has", worker.Memory)
		}
	}
	p.inCoordinator("solverfarm", "pull", "gated", "--out", "/farm/early")
	p.docker("cp", p.containers("coordinator")[0]+":/farm/early", p.sweeps)

	for _, service := range []string{"nats", "coordinator"} {
		p.docker("kill", p.containers(service)[0])
		p.docker("start", p.containers(service)[0])
	}
	testenv.Must(t, os.Remove(filepath.Join(p.sweeps, "hold")))
	bundle := p.awaitBundle("gated")
	bundle.ExpectWhole(t, jobs, bundletest.Read(t, filepath.Join(p.sweeps, "early")))
	cores := map[string]bool{}
	for _, run := range bundle.Runs {
		cores[run["core"]] = true
	}
	if len(cores) != 2 {
		t.Errorf("two workers measured on the cores %v", cores)
	}
}
