// Package maxflow measures the maximum-flow code against its targets. Each iteration is one round
// of all contestants, and the least time counts:
//
//	go test ./bench/maxflow -run '^$' -bench . -benchtime 3x -timeout 1h
package maxflow

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// instanceFile writes an instance such as "rmf a=2 b=6".
func instanceFile(b *testing.B, solverfarm, recipe string) string {
	b.Helper()
	file, err := os.Create(filepath.Join(b.TempDir(), "instance.max"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	generate := exec.Command(solverfarm, strings.Fields("generate maxflow/"+recipe)...)
	generate.Stdout, generate.Stderr = file, os.Stderr
	err = generate.Run()
	if err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

type result struct {
	Objective json.Number
	Seconds   float64 `json:"cpu_seconds"`
	Verified  bool
	Counters  map[string]float64
	process   *os.ProcessState
}

// runOurs gives our solver a fresh process, as a peer has.
func runOurs(b *testing.B, solverfarm, file, solver string) result {
	b.Helper()
	solve := exec.Command(solverfarm, "solve", file, "--solver", solver, "--json")
	output, err := solve.Output()
	r := result{process: solve.ProcessState}
	if err != nil || json.Unmarshal(output, &r) != nil || !r.Verified {
		b.Fatalf("%s: %v: %s", solver, err, output)
	}
	return r
}

// runPeer returns the peer's own reading of its CPU time, and the number on its last line.
func runPeer(b *testing.B, program string, arguments ...string) result {
	b.Helper()
	output, err := exec.Command(program, arguments...).Output()
	found := regexp.MustCompile(`solverfarm seconds: (\S+)\n\w+: (\d+)`).FindStringSubmatch(string(output))
	if err != nil || found == nil {
		b.Fatalf("%s: %v: %s", program, err, output)
	}
	return result{Seconds: number(b, found[1]), Objective: json.Number(found[2])}
}

func number(b *testing.B, text string) float64 {
	b.Helper()
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// table reads a CSV file of the shared data, by column name.
func table(b *testing.B, name string) []testenv.Row {
	b.Helper()
	return testenv.Rows(b, testenv.Data(b, name))
}
