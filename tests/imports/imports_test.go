// Package imports holds the rules for who may import whom, directly or through others.
package imports

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

const (
	module = "github.com/solverfarm/solverfarm/"

	bbolt      = "go.etcd.io/bbolt"
	cobra      = "github.com/spf13"
	grpc       = "google.golang.org/grpc"
	nats       = "github.com/nats-io"
	natsServer = "github.com/nats-io/nats-server"
	protobuf   = "google.golang.org/protobuf"
)

// A rule is about packages with all below them. Those of this module are named from its root, and "." is all of it.
type rule struct {
	why      string
	packages []string
	// They import none of banned, other than what is allowed.
	banned, allowed []string
}

var product = []string{"analysis", "cmd", "coordinator", "explore", "farm", "flow", "jobs", "plugins", "proto", "results", "solve", "worker"}

var rules = []rule{
	{why: "internal holds only helpers", packages: []string{"internal"}, banned: []string{"."}},
	{why: "scripts/slurm only embeds the scripts", packages: []string{"scripts/slurm"}, banned: []string{"."}},
	{why: "flow knows nothing of the farm", packages: []string{"flow"}, banned: []string{".", bbolt, grpc, nats, protobuf}, allowed: []string{"flow"}},
	{
		why: "analyses know only tables", packages: []string{"analysis", "results/table", "results/bundle"},
		banned: []string{"coordinator", "farm", "flow", "jobs", "plugins", "proto", "worker", bbolt, grpc, nats, protobuf},
	},
	{why: "a Spec is a plain value", packages: []string{"jobs/sweep"}, banned: []string{".", grpc, nats, protobuf}, allowed: []string{"internal", "results/userfile"}},
	{why: "a plugin needs nothing of the farm", packages: []string{"plugins"}, banned: []string{"analysis", "coordinator", "farm", "jobs", "worker", bbolt, nats}},
	{why: "coordinator and worker meet only on the queue", packages: []string{"coordinator"}, banned: []string{"worker", "farm"}},
	{why: "coordinator and worker meet only on the queue", packages: []string{"worker"}, banned: []string{"coordinator", "farm"}},
	{why: "a client pulls in no server", packages: []string{"coordinator/client", "coordinator/dashboard", "jobs", "worker"}, banned: []string{"coordinator/ledger", bbolt, natsServer}},
	{why: "the farm's parts know no particular problem", packages: []string{"coordinator", "jobs", "results", "worker"}, banned: []string{"flow", "plugins/builtin"}},
	{why: "measuring needs no analysis", packages: []string{"coordinator", "farm", "jobs", "worker"}, banned: []string{"analysis", "explore", "solve"}},
	{why: "solving one instance needs no farm", packages: []string{"solve"}, banned: []string{"coordinator", "farm", "jobs", "worker", bbolt, nats}},
	{why: "flags belong to the command", packages: slices.DeleteFunc(slices.Clone(product), func(p string) bool { return p == "cmd" }), banned: []string{"cmd", cobra}},
	{why: "tests' helpers stay out of the product", packages: product, banned: []string{"bench", "tests"}},
}

func within(path string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool {
		if tree == "." {
			return strings.HasPrefix(path, module)
		}
		return strings.HasPrefix(strings.TrimPrefix(path, module)+"/", tree+"/") && strings.HasPrefix(path, module) != strings.Contains(tree, ".")
	})
}

// dependencies lists what each package of the module imports, directly or not. A package whose name ends in "test" is a helper of tests.
func dependencies(t *testing.T) map[string][]string {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = testenv.Root(t)
	listed, err := list.Output()
	testenv.Must(t, err)
	all := map[string][]string{}
	for line := range strings.Lines(string(listed)) {
		paths := strings.Fields(line)
		if !strings.HasSuffix(paths[0], "test") {
			all[paths[0]] = paths[1:]
		}
	}
	return all
}

func TestImportsPointOneWay(t *testing.T) {
	all := dependencies(t)
	for _, rule := range rules {
		covered := false
		for path, imported := range all {
			if !within(path, rule.packages) {
				continue
			}
			covered = true
			at := slices.IndexFunc(imported, func(other string) bool { return within(other, rule.banned) && !within(other, rule.allowed) })
			if at >= 0 {
				t.Errorf("%s pulls in %s, but %s", path, imported[at], rule.why)
			}
		}
		if !covered {
			t.Errorf("there is no package in %q", rule.packages)
		}
	}
}
