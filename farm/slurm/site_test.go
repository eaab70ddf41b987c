package slurm

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

func TestTheIDIsFoundAmongBanners(t *testing.T) {
	for output, want := range map[string]string{
		"41\n": "41", "41;east\n": "41", "Your quota:\n5000\n41\nThank you.\n": "41", "Submitted batch job 41 on cluster east\n": "41",
		"": "", "Closed until 2030\n": "",
	} {
		if id, rest := splitID(output); id != want || strings.Contains(rest, "41") {
			t.Errorf("splitID(%q) = %q, %q; want %q", output, id, rest, want)
		}
	}
}

func TestOnlyTheWayToTheClusterPassesToANewJob(t *testing.T) {
	kept := map[string]bool{
		"SLURM_CONF": true, "SLURM_JWT": true, "SLURM_CLUSTERS": true, "SLURM_CONF_SERVER": true, "SBATCH_ACCOUNT": true, "SLURMY": true,
		"SLURM_MEM_PER_CPU": false, "SLURM_CPU_BIND": false, "SLURM_JOB_END_TIME": false, "SRUN_CPUS_PER_TASK": false, "SQUEUE_STATES": false,
	}
	for name := range kept {
		t.Setenv(name, "1")
	}
	environment := clientCommand(t.Context(), "sbatch").Env
	for name, want := range kept {
		if slices.Contains(environment, name+"=1") != want {
			t.Errorf("%s should be kept: %t", name, want)
		}
	}
}

func TestNewerSLURMIsNotAskedForTheEnd(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("SLURM_JOB_ID", "41")
	t.Setenv("SLURM_JOB_END_TIME", strconv.FormatInt(time.Now().Add(8*time.Hour).Unix(), 10))
	var log strings.Builder
	allocation, err := Current(t.Context(), zerolog.New(&log))
	testenv.Must(t, err)
	if working := allocation.WorkingTime(); working < 7*time.Hour || working > 8*time.Hour-warning || log.Len() > 0 {
		t.Errorf("got %v, and the log %q", working, &log)
	}
}

func TestRecentSnapshotsStayWithoutAskingSLURM(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	dir := t.TempDir()
	snapshot := filepath.Join(dir, snapshotsFolder, "a")
	testenv.Must(t, os.MkdirAll(snapshot, 0o700))
	testenv.Must(t, RemoveOldSnapshots(t.Context(), dir))

	testenv.Must(t, os.Chtimes(snapshot, time.Time{}, time.Now().Add(-time.Hour)))
	unanswered := RemoveOldSnapshots(t.Context(), dir)
	if _, err := os.Stat(snapshot); unanswered == nil || err != nil {
		t.Errorf("a snapshot must stay unless SLURM says that no job is left: %v, %v", unanswered, err)
	}
}
