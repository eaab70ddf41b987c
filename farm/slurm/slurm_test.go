package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/usage"
	scripts "github.com/solverfarm/solverfarm/scripts/slurm"
)

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"90": "90m", "1:30": "90s", "8:00:01": "8h1s", "2-12": "60h", "1-0:30": "24h30m", "1-01:01:01": "25h1m1s", "1h30m": "90m",
		"": "", "0": "", "-5m": "", "1:2:3:4": "", "1-2:3:4:5": "", "1-": "", "1.5": "", "soon": "", "99999999999-0": "",
	} {
		wanted, _ := time.ParseDuration(want)
		if got, err := ParseTime(text); got != wanted || (err != nil) != (want == "") {
			t.Errorf("ParseTime(%q) = %v, %v; want %v", text, got, err, wanted)
		}
	}
}

func TestScriptPassesArgumentsAsText(t *testing.T) {
	program := filepath.Join(t.TempDir(), `it's "a" $program`)
	if err := os.WriteFile(program, []byte("#!/bin/sh\nprintf '%s\\0' \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	word := rapid.StringOf(rapid.RuneFrom([]rune("a é'\"\\$`#;*~\n(){}%-")))
	rapid.Check(t, func(t *rapid.T) {
		arguments := rapid.SliceOfN(word, 0, 4).Draw(t, "arguments")
		job, err := Request{Workers: 1, Cores: 1, Logs: "/logs", Program: program}.job(template{script: scripts.Workers, arguments: arguments})
		if err != nil {
			t.Fatal(err)
		}
		output, err := exec.Command("sh", "-c", job.Script()).Output()
		if got, want := strings.Split(string(output), "\x00"), slices.Concat([]string{"slurm", "in-array"}, arguments, []string{""}); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestOptionsReplaceThoseTheyConflictWith(t *testing.T) {
	job, err := Workers(Request{
		Workers: 3, Cores: 2, Memory: 1 << 30, Time: 61 * time.Second, Logs: "/logs",
		Extra: []string{"--mem-per-cpu", "1G", "--threads-per-core=2", "--array=0-99%10"},
	}, "/access.json", 0)
	if err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]int{"--mem": 1, "--hint": 0, "--array": 1, "--array=0-99%10": 1, "--time": 1, "--time=0:02:00": 1, "--signal=B:USR1@30": 1} {
		if got := strings.Count(job.Script(), "#SBATCH "+part); got != want {
			t.Errorf("%s is there %d times, want %d:\n%s", part, got, want, job.Script())
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	for _, request := range []Request{
		{Cores: 1},
		{Workers: 1},
		{Workers: 1, Cores: 1, Partition: "a\ntouch b"},
		{Workers: 1, Cores: 1, Logs: `/a\b`},
		{Workers: 1, Cores: 1, Extra: []string{"--comment=a\nb"}},
		{Workers: 1, Cores: 1, Extra: []string{"other.sbatch"}},
		{Workers: 1, Cores: 1, Extra: []string{"--qos=long", "other.sbatch"}},
	} {
		if _, err := Workers(request, "/access.json", 0); !usage.Is(err) {
			t.Errorf("%+v: got %v", request, err)
		}
	}
}

func TestTimeIsKeptBack(t *testing.T) { synctest.Test(t, testTimeIsKeptBack) }

func testTimeIsKeptBack(t *testing.T) {
	for _, want := range []struct{ left, working, measuring time.Duration }{
		{0, 0, 0},
		{10 * time.Second, time.Second, time.Second},
		{time.Hour, time.Hour - 30*time.Second, 57 * time.Minute},
		{24 * time.Hour, 24*time.Hour - 30*time.Second, 24*time.Hour - 5*time.Minute},
	} {
		var a Allocation
		if want.left > 0 {
			a.end = time.Now().Add(want.left)
		}
		if a.WorkingTime() != want.working || a.measuringTime() != want.measuring {
			t.Errorf("got %v and %v, want %+v", a.WorkingTime(), a.measuringTime(), want)
		}
	}
}
