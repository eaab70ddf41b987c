//go:build slow && linux

// Package docker tests the Dockerfile and docker-compose.yml on a real engine.
package docker

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/internal/bundletest"
)

// owner stands for the user whose folder holds the sweeps.
const owner = 4321

// project is a Compose project with a name and images of its own, which are all that its end removes.
type project struct {
	t            *testing.T
	name, sweeps string
	settings     []string
}

func newProject(t *testing.T) *project {
	testenv.Tool(t, "docker-compose")
	if err := exec.Command(testenv.Tool(t, "docker"), "info").Run(); err != nil || os.Getuid() != 0 {
		testenv.Missing(t, "a Docker engine, and root")
	}
	p := &project{t: t, name: "solverfarm-test-" + strings.ToLower(rand.Text()[:8]), sweeps: filepath.Join(t.TempDir(), "my sweeps")}
	testenv.Must(t, os.Mkdir(p.sweeps, 0o755))
	testenv.Must(t, os.Chown(p.sweeps, owner, owner))
	output(t, exec.Command("install", "-m", "644", filepath.Join(testenv.Root(t), "examples", "quickstart.toml"), p.sweeps))

	base := baseFiles(t)
	toolchain, settings := goFiles(t)
	importImage(t, p.name+"-base", base, nil)
	importImage(t, p.name+"-go", append(toolchain, base...), settings)
	p.settings = []string{
		"GO_IMAGE=" + p.name + "-go", "BASE_IMAGE=" + p.name + "-base", "SOLVERFARM_IMAGE=" + p.name, "SWEEP_DIR=" + p.sweeps,
		"DASHBOARD_PORT=0", "WORKER_MEMORY=1g", "COMPOSE_HTTP_TIMEOUT=300", "DOCKER_BUILDKIT=0", "COMPOSE_DOCKER_CLI_BUILD=0",
	}
	t.Cleanup(p.removeBuilt)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.compose("logs", "--no-color", "--tail", "40"))
		}
		p.compose("down", "--volumes", "--timeout", "1")
	})
	return p
}

// removeBuilt removes the image and the build's untagged stages, which are known by their ancestors.
func (p *project) removeBuilt() {
	bases := strings.Fields(output(p.t, exec.Command("docker", "inspect", "--format", "{{.Id}}", p.name+"-base", p.name+"-go")))
	parentOf := func(image string) string {
		parent, _ := exec.Command("docker", "image", "inspect", "--format", "{{.Parent}}", image).Output()
		return strings.TrimSpace(string(parent))
	}
	for _, image := range append(strings.Fields(output(p.t, exec.Command("docker", "images", "--quiet", "--filter", "dangling=true"))), p.name) {
		for ancestor := parentOf(image); ancestor != ""; ancestor = parentOf(ancestor) {
			if slices.Contains(bases, ancestor) {
				output(p.t, exec.Command("docker", "image", "rm", image))
				break
			}
		}
	}
}

func (p *project) command(arguments ...string) *exec.Cmd {
	cmd := exec.Command("docker-compose", append([]string{"--project-name", p.name}, arguments...)...)
	cmd.Dir, cmd.Env = testenv.Root(p.t), append(os.Environ(), p.settings...)
	return cmd
}

func (p *project) compose(arguments ...string) string {
	p.t.Helper()
	return output(p.t, p.command(arguments...))
}

func (p *project) containers(service string) []string {
	p.t.Helper()
	return strings.Fields(p.docker("ps", "--all", "--quiet",
		"--filter", "label=com.docker.compose.project="+p.name, "--filter", "label=com.docker.compose.service="+service))
}

func (p *project) docker(arguments ...string) string {
	p.t.Helper()
	return output(p.t, exec.Command("docker", arguments...))
}

func (p *project) inCoordinator(command ...string) string {
	p.t.Helper()
	return p.docker(append([]string{"exec", p.containers("coordinator")[0]}, command...)...)
}

func (p *project) status() (farm client.Farm) {
	p.t.Helper()
	testenv.Must(p.t, json.Unmarshal([]byte(p.inCoordinator("solverfarm", "status", "--json")), &farm))
	return farm
}

func (p *project) awaitState(service, format, want string) {
	p.t.Helper()
	for _, container := range p.containers(service) {
		eventually(p.t, service+" is "+want, func() bool { return p.docker("inspect", "--format", format, container) == want })
	}
}

// awaitBundle waits for the sweep service to end well.
func (p *project) awaitBundle(sweep string) *bundletest.Bundle {
	p.t.Helper()
	p.awaitState("sweep", "{{.State.Status}} {{.State.ExitCode}}", "exited 0")
	return bundletest.Read(p.t, filepath.Join(p.sweeps, sweep+".bundle"))
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var messages strings.Builder
	cmd.Stderr = &messages
	text, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, text, &messages)
	}
	return strings.TrimSpace(string(text))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(150 * time.Second); !holds(); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
