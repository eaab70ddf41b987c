package testenv

import (
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// Measure runs a command, and reports its wall time, CPU time and peak memory.
func Measure(b *testing.B, binary string, args ...string) {
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), binary, args...)
		start := time.Now()
		output, err := cmd.CombinedOutput()
		if err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if runtime.GOOS == "darwin" {
			peak /= 1024
		}
		b.ReportMetric(time.Since(start).Seconds(), "wall-s")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
		b.ReportMetric(peak, "peak-MB")
	}
}
