//go:build slow

// Package install puts solverfarm on a machine in each way that the manual offers, and follows the quick start with it.
package install

import (
	"debug/elf"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/internal/bundletest"
)

const (
	module = "github.com/solverfarm/solverfarm"
	tag    = "v0.99.0"
)

// shell runs commands in a folder, with settings that only they get.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func (s shell) run(program string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	stdout, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func (s shell) in(dir string, env ...string) shell { return shell{s.t, dir, slices.Concat(s.env, env)} }

// publish commits the working tree to a new bare repository and tags it. In the shell that it returns,
// git takes the module's address to mean that repository, and neither git nor go can use the network.
func publish(t *testing.T) (offline shell, repository string) {
	testenv.Tool(t, "git")
	checkout := shell{t: t, dir: testenv.Root(t)}
	checkout.run("go", "mod", "download")
	downloads := url.URL{Scheme: "file", Path: filepath.Join(checkout.run("go", "env", "GOMODCACHE"), "cache", "download")}

	dir := t.TempDir()
	repository = filepath.Join(dir, "solverfarm.git")
	offline = shell{t, dir, []string{
		"GIT_CONFIG_GLOBAL=" + filepath.Join(dir, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GOPROXY=" + downloads.String(), "GOPRIVATE=" + module, "GONOPROXY=" + module, "GOSUMDB=off", "GOTOOLCHAIN=local",
	}}
	offline.run("git", "config", "--global", "url.file://"+repository+".insteadOf", "https://"+module)
	offline.run("git", "config", "--global", "user.name", "test")
	offline.run("git", "config", "--global", "user.email", "test@example.com")
	offline.run("git", "init", "--bare", repository)
	tree := offline.in(checkout.dir, "GIT_DIR="+repository, "GIT_WORK_TREE="+checkout.dir)
	tree.run("git", "add", "--all")
	tree.run("git", "commit", "--message", "The working tree")
	tree.run("git", "tag", tag)
	return offline, repository
}

func TestGoInstall(t *testing.T) {
	offline, _ := publish(t)
	bin := t.TempDir()
	// The made-up version must stay out of the real module cache. With -trimpath, the build cache serves all the same.
	offline.in(t.TempDir(), "GOBIN="+bin, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-trimpath -modcacherw").
		run("go", "install", module+"/cmd/solverfarm@"+tag)
	followQuickStart(t, filepath.Join(bin, "solverfarm"))
}

func TestReleaseArchive(t *testing.T) {
	offline, repository := publish(t)
	release := func(script string) (dist shell) {
		clone := t.TempDir()
		offline.run("git", "clone", repository, clone)
		return offline.in(offline.in(clone).run("sh", "-c", script+" linux/"+runtime.GOARCH))
	}
	dist := release("scripts/release.sh")
	again := release("umask 077; echo 'not committed' >cmd/solverfarm/broken.go; TZ=Asia/Tokyo GOAMD64=v3 scripts/release.sh")
	if first, second := dist.run("cat", "SHA256SUMS"), again.run("cat", "SHA256SUMS"); first != second {
		t.Errorf("two builds of one commit differ:\n%s\n%s", first, second)
	}

	name := "solverfarm-" + tag + "-linux-" + runtime.GOARCH
	if checked := dist.run("sha256sum", "--check", "SHA256SUMS"); !strings.HasPrefix(checked, name+".tar.gz") {
		t.Errorf("the checksums cover %s", checked)
	}
	unpacked := t.TempDir()
	dist.run("tar", "-xzf", name+".tar.gz", "-C", unpacked)
	for _, file := range []string{"LICENSE", "docs/install.md", "licenses/go.etcd.io/bbolt/LICENSE"} {
		if _, err := os.Stat(filepath.Join(unpacked, name, file)); err != nil {
			t.Error(err)
		}
	}
	program := filepath.Join(unpacked, name, "solverfarm")
	executable, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer executable.Close()
	if slices.ContainsFunc(executable.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program is not static")
	}
	followQuickStart(t, program)
}

// followQuickStart works in an empty folder, with neither Go nor anything else on the PATH.
func followQuickStart(t *testing.T, program string) {
	user := shell{t, t.TempDir(), []string{"PATH=", "SOLVERFARM_DIR="}}
	if version := user.run(program, "--version"); !strings.HasPrefix(version, "solverfarm version "+tag+" go") {
		t.Errorf("--version prints %q", version)
	}
	user.run(program, "run", user.run(program, "init"))
	bundle := bundletest.Read(t, filepath.Join(user.dir, "quickstart.bundle"))
	bundle.ExpectWhole(t, bundle.Manifest.Jobs)
	if !strings.HasPrefix(bundle.Manifest.Program, tag+" ") {
		t.Errorf("the bundle was written by %q", bundle.Manifest.Program)
	}
	user.run(program, "isa", "quickstart.bundle", "--out", "quickstart.isa")
	if _, err := os.Stat(filepath.Join(user.dir, "quickstart.isa", "report.html")); err != nil {
		t.Error(err)
	}
}
