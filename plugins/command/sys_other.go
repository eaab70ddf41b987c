//go:build !linux

package command

import (
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// Nothing here is reached, since a supervisor cannot be made.

func childAttributes(*int) *syscall.SysProcAttr { return nil }

func ordinaryTimers() (restore func()) { return func() {} }

func sleep(int, int, time.Duration) (readable bool) { return false }

func openPipe() (readEnd, writeEnd int, err error) { return 0, 0, proc.Supported() }

func openTerminal() (readEnd, writeEnd int, err error) { return 0, 0, proc.Supported() }

func resizePipe(int, int) error { return proc.Supported() }
