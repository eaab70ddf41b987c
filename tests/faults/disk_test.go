//go:build slow && linux

package faults

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

func fillDisk(r *trial) {
	dir := r.Path(".solverfarm")
	r.check(os.Mkdir(dir, 0o700))
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=48m"); err != nil {
		testenv.Missing(r.t, "the right to mount a small disk: "+err.Error())
	}
	r.t.Cleanup(func() { r.check(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	r.submit()
	if err := os.WriteFile(dir+"/filler", make([]byte, 48<<20), 0o600); err == nil {
		r.t.Fatal("the disk did not fill")
	}
	// Pages that the ledger has freed would hide the full disk, so use them up with ever smaller sweeps.
	for sweep, lines := 0, 50_000; lines > 0; sweep++ {
		r.Write("padding.toml", fmt.Sprintf("name = \"padding%d\"\n", sweep)+strings.Repeat("# padding\n", lines)+
			"problem = \"maxflow\"\nsolvers = [\"hipr\"]\ncpu = \"none\"\n[[instances]]\ngenerator = \"ak\"\nparams = { k = 2, cap = 1 }\n")
		if _, said, status := r.Try("submit", "padding.toml"); status != 0 {
			lines /= 8
			if !strings.Contains(said, "no space left on device") {
				r.t.Fatalf("submit said: %s", said)
			}
		}
	}
	r.startWorker()
	farmtest.Eventually(r.t, "status named the full disk", func() bool {
		return strings.Contains(r.Expect(0, "status"), "no space left on device")
	})
	r.snapshot()
	if r.pause(lease + time.Second); r.random.IntN(2) == 0 {
		r.coordinator.Kill()
		defer r.startCoordinator()
	}
	r.check(os.Remove(dir + "/filler"))
}
