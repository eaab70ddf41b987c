//go:build !linux || !(amd64 || arm64)

package trace

import (
	"errors"
	"syscall"
)

var errUnsupported = errors.New("tracing needs Linux on amd64 or arm64")

type tracer struct{ root int }

func start([]string, *recorder) (*tracer, error) { return nil, errUnsupported }

func (*tracer) follow() (syscall.WaitStatus, error) { return 0, errUnsupported }

type listener struct {
	descriptor int
	missed     bool
}

func listen() (*listener, error) { return nil, errUnsupported }

func (*listener) serve(func(thread int, path string, how use)) {}
