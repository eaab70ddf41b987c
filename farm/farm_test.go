//go:build linux

package farm_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// These tests have no TestMain, so they also show that a program needs no code of its own for the helper processes.

// multiplier prints its instance times a factor, after waiting for as long as the test holds that instance.
const multiplier = `number=$(cat "$1"); while [ -d "$3/hold-$number" ]; do sleep 0.02; done; echo "answer $((number * $2))"`

// lab is a folder with the instances 1, 2 and 3.
type lab struct {
	t   *testing.T
	dir string
}

func newLab(t *testing.T) lab {
	l := lab{t, t.TempDir()}
	for _, number := range []string{"1", "2", "3"} {
		testenv.Must(t, os.WriteFile(l.path(number+".txt"), []byte(number), 0o644))
	}
	return l
}

func (l lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l lab) hold(number string) (release func()) {
	testenv.Must(l.t, os.Mkdir(l.path("hold-"+number), 0o755))
	return func() { testenv.Must(l.t, os.Remove(l.path("hold-"+number))) }
}

func (l lab) spec(name string, factor int) *sweep.Spec {
	return &sweep.Spec{
		Path: l.path(name + ".toml"), Problem: "product", Solvers: []string{"times"}, Runs: 2,
		Instances: []sweep.Instances{{Files: []string{"*.txt"}}},
		Commands: map[string]sweep.Command{"times": {
			Run: []string{"sh", "-c", multiplier, "sh", "{instance}", strconv.Itoa(factor), l.dir + "/."}, Objective: `answer (\d+)`,
		}},
	}
}

func (l lab) open(options farm.Options) *farm.Farm {
	options.Dir = l.path("farm")
	f, err := farm.Open(l.t.Context(), options)
	testenv.Must(l.t, err)
	l.t.Cleanup(func() { testenv.Must(l.t, f.Close()) })
	return f
}

// serve runs a coordinator without workers, and connects to it.
func (l lab) serve() *farm.Farm {
	var serving sync.WaitGroup
	serving.Go(func() {
		err := farm.Serve(l.t.Context(), farm.ServeOptions{Dir: l.path("farm")})
		if err != nil {
			l.t.Error(err)
		}
	})
	l.t.Cleanup(serving.Wait)
	for !l.t.Failed() {
		f, err := farm.Connect(l.t.Context(), l.path("farm"))
		if err == nil {
			l.t.Cleanup(func() { f.Close() })
			return f
		}
		time.Sleep(10 * time.Millisecond)
	}
	l.t.FailNow()
	return nil
}

// work adds a worker to the served farm.
func (l lab) work() {
	var working sync.WaitGroup
	working.Go(func() {
		err := farm.Work(l.t.Context(), l.path("farm"), farm.WorkerOptions{Slots: 1})
		if err != nil {
			l.t.Error(err)
		}
	})
	l.t.Cleanup(working.Wait)
}

func (l lab) submit(f *farm.Farm, spec *sweep.Spec) *farm.Submission {
	l.t.Helper()
	submission, err := f.Submit(l.t.Context(), spec)
	testenv.Must(l.t, err)
	return submission
}

// expectProducts reads a submission's results to the end.
func expectProducts(ctx context.Context, submission *farm.Submission, factor int) error {
	got, want := map[string]string{}, map[string]string{}
	for number := 1; number <= 3; number++ {
		want[fmt.Sprintf("%d.txt", number)] = fmt.Sprintf("times 1 ok %d;times 2 ok %[1]d;", number*factor)
	}
	for result, err := range submission.Results(ctx) {
		if err != nil {
			return err
		}
		for _, run := range result.Runs {
			got[result.Name] += fmt.Sprintf("%s %d %s %s;", run.Solver, run.Number, run.Status, run.Objective)
		}
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("got %q, want %q", got, want)
	}
	return nil
}

func TestManySweepsAndRevisionsAtOnce(t *testing.T) {
	l := newLab(t)
	f := l.open(farm.Options{})
	var sweeps sync.WaitGroup
	for i := range 6 {
		sweeps.Go(func() {
			// The third revision is the first again.
			for revision, factor := range []int{10 + i, 20 + i, 10 + i} {
				submission, err := f.Submit(t.Context(), l.spec(fmt.Sprint("sweep", i), factor))
				if err == nil {
					err = expectProducts(t.Context(), submission, factor)
				}
				if err != nil {
					t.Error(err)
				} else if reused := submission.Outline.ReusedJobs; (reused == 3) != (revision == 2) {
					t.Errorf("revision %d reused %d jobs", revision+1, reused)
				}
			}
		})
	}
	sweeps.Wait()
}

func TestResultsComeBeforeTheSweepEnds(t *testing.T) {
	l := newLab(t)
	f, spec := l.open(farm.Options{Slots: 1}), l.spec("early", 7)
	spec.Instances = []sweep.Instances{{Files: []string{"1.txt"}}}
	_, err := l.submit(f, spec).Wait(t.Context(), nil)
	testenv.Must(t, err)

	release := l.hold("3")
	var names []string
	for result, err := range l.submit(f, l.spec("early", 7)).Results(t.Context()) {
		testenv.Must(t, err)
		names = append(names, result.Name)
		if len(names) == 1 {
			release()
		}
	}
	if len(names) != 3 || names[0] != "1.txt" {
		t.Errorf("got %q, want each once, and the reused one first", names)
	}
}

func TestRunKeepsWhatCouldBeMeasured(t *testing.T) {
	l := newLab(t)
	spec := l.spec("large", 2)
	spec.Instances = []sweep.Instances{{Files: []string{"1.txt", "2.txt"}}, {Files: []string{"3.txt"}, Memory: 8 << 30}}
	manifest, err := l.open(farm.Options{Slots: 1, Memory: 1 << 30}).Run(t.Context(), spec, l.path("large.bundle"))
	if !errors.Is(err, farm.ErrStuck) || !strings.Contains(err.Error(), "1 job cannot run here: they need up to 8.0 GiB") {
		t.Fatalf("got %v", err)
	}
	if manifest.Complete || manifest.Instances["pending"] != 1 {
		t.Errorf("want one of three instances pending: %v", manifest.Instances)
	}
}

func TestWaitReportsAWorkerThatCannotStart(t *testing.T) {
	l := newLab(t)
	_, err := l.open(farm.Options{Memory: 1 << 20}).Run(t.Context(), l.spec("small", 2), l.path("small.bundle"))
	if err == nil || !strings.Contains(err.Error(), "too little") {
		t.Errorf("got %v", err)
	}
}

func TestWaitIsForItsOwnRevision(t *testing.T) {
	l := newLab(t)
	f := l.serve()
	replaced := l.submit(f, l.spec("shared", 2))
	retried := l.submit(f, l.spec("shared", 3))
	_, err := replaced.Finish(t.Context(), l.path("replaced.bundle"), nil)
	if !errors.Is(err, farm.ErrReplaced) {
		t.Errorf("the replaced revision ended with %v", err)
	}

	cancelled := l.submit(f, l.spec("other", 4))
	testenv.Must(t, f.Cancel(t.Context(), "other"))
	_, err = cancelled.Wait(t.Context(), nil)
	if !errors.Is(err, farm.ErrCancelled) {
		t.Errorf("the cancelled sweep ended with %v", err)
	}

	manager := testenv.Sure(farm.Manage(t.Context(), l.path("farm")))
	defer manager.Close()
	_, err = manager.Retry(t.Context(), "shared", farm.RetryOptions{})
	testenv.Must(t, err)
	l.work()
	manifest, err := retried.Finish(t.Context(), l.path("retried.bundle"), nil)
	if err != nil || !manifest.Complete {
		t.Fatalf("the retried sweep ended with %v and %+v", err, manifest)
	}
	testenv.Must(t, expectProducts(t.Context(), retried, 3))
}

func TestAFinishedRevisionOutlastsItsSuccessor(t *testing.T) {
	l := newLab(t)
	f := l.open(farm.Options{})
	first := l.submit(f, l.spec("edited", 2))
	_, err := first.Wait(t.Context(), nil)
	testenv.Must(t, err)
	second := l.submit(f, l.spec("edited", 3))
	testenv.Must(t, errors.Join(expectProducts(t.Context(), first, 2), expectProducts(t.Context(), second, 3)))
}

func TestTheExampleProgram(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "goprogram")
	testenv.Build(t, "./examples/goprogram", program)
	for _, reused := range []string{"0", "4"} {
		cmd := exec.CommandContext(t.Context(), program)
		cmd.Dir = dir
		output, err := cmd.CombinedOutput()
		if text := string(output); err != nil || strings.Count(text, " found ") != 4 || !strings.Contains(text, "of which "+reused+" were reused") {
			t.Errorf("%v\n%s", err, output)
		}
	}
}
