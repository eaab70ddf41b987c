package command

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func gzipped(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	writer.Close()
	return packed.String()
}

func TestOwnProblem(t *testing.T) {
	generator := func(name, text string, arguments ...string) *farmpb.GeneratorCommand {
		return &farmpb.GeneratorCommand{Name: name, Parameters: []string{"n", "p"}, Program: shell(t, text, arguments...)}
	}
	s := start(t, &farmpb.Commands{
		Solvers: []*farmpb.SolverCommand{script(t, `echo value: $(cat)`)},
		Generators: []*farmpb.GeneratorCommand{
			generator("prints", `echo $1 $2 $3`, "{n}", "{p}", "{seed}"),
			generator("writes", `echo chatter; echo $2 >"$1"`, "{instance}", "{n}"),
			generator("is killed once", `echo 5; mkdir "$1" && kill -TERM $$; true`, filepath.Join(t.TempDir(), "once")),
			generator("fails", `echo half; echo n is too large >&2; exit 2`),
			generator("is silent", `true`),
		},
		Features: &farmpb.FeatureCommand{Program: shell(t, `echo words: $(wc -w <"$1"); rm "$1"`, "{instance}")},
	})
	packed := gzipped("a b\n")
	cases := []struct{ generator, path, content, failure string }{
		{generator: "prints", content: "10000000000000000000000 0.00001 7\n"},
		{generator: "fails", failure: "the generator fails exited with code 2; standard error ends: n is too large"},
		{generator: "writes", content: "10000000000000000000000\n"},
		{generator: "is killed once", content: "5\n"},
		{generator: "is silent", failure: "made no instance"},
		{path: file(t, "whole.gz", packed), content: "a b\n"},
		{path: file(t, "cut.gz", packed[:15]), failure: "cut.gz: unexpected EOF"},
	}
	var wanted []*pluginpb.InstanceRequest
	for _, c := range cases {
		wanted = append(wanted, &pluginpb.InstanceRequest{
			Generator: c.generator, Values: []float64{1e22, 1e-5}, Seed: 7, Path: c.path, FeatureSet: "mine", WriteTo: filepath.Join(t.TempDir(), "made"),
		})
	}
	for i, loaded := range s.load(wanted...) {
		c := cases[i]
		if !strings.Contains(loaded.Failure, c.failure) || c.failure == "" && loaded.Failure != "" {
			t.Fatalf("%v failed with %q", c, loaded.Failure)
		}
		if c.failure != "" {
			continue
		}
		if got := string(must(os.ReadFile(wanted[i].WriteTo))(t)); got != c.content {
			t.Errorf("%v made %q", c, got)
		}
		if hash := sha256.Sum256([]byte(c.content)); c.generator != "" && !bytes.Equal(loaded.Hash, hash[:]) {
			t.Errorf("%v has the hash %x", c, loaded.Hash)
		}
		words := float64(len(strings.Fields(c.content)))
		if !slices.Equal(loaded.FeatureNames, []string{"words"}) || loaded.Features[0] != words || loaded.FeatureNanos == 0 {
			t.Errorf("%v has the features %v", c, loaded)
		}
		expect(t, s.run(&pluginpb.Run{Instance: uint32(i)}), ok, strings.TrimSpace(c.content))
	}
}
