package analysis

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAnalysisPullsInNoFarm(t *testing.T) {
	listed, err := exec.Command("go", "list", "-deps", "./...", "../results/table/...", "../results/bundle").Output()
	if err != nil {
		t.Fatal(err)
	}
	for dependency := range strings.Lines(string(listed)) {
		for _, banned := range []string{"grpc", "protobuf", "nats-io", "bbolt"} {
			if strings.Contains(dependency, banned) {
				t.Errorf("the analyses import %s", dependency)
			}
		}
	}
}
