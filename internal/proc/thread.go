package proc

import "runtime"

// Thread is an operating-system thread that stays on its CPUs. Processes started on it inherit
// them from their first instruction, and those with a [TiedSession] die when it closes.
type Thread struct {
	tasks chan func()
	done  chan struct{}
}

// NewThread starts a thread that is pinned to the CPUs, if any are given.
func NewThread(cpus ...int) (*Thread, error) {
	t := &Thread{tasks: make(chan func()), done: make(chan struct{})}
	pinned := make(chan error)
	go func() {
		runtime.LockOSThread() // Never unlocked, so that no other goroutine inherits the mask.
		if len(cpus) > 0 {
			err := pinThread(cpus)
			if err != nil {
				pinned <- err
				return
			}
		}
		pinned <- nil
		for task := range t.tasks {
			task()
			t.done <- struct{}{}
		}
	}()
	return t, <-pinned
}

// Do runs task on the thread and waits for it. One goroutine calls it at a time.
func (t *Thread) Do(task func()) {
	t.tasks <- task
	<-t.done
}

// Close ends the thread.
func (t *Thread) Close() { close(t.tasks) }

// The main thread's mask stands for the process's, and Go never ends that thread: keep it for main.
func init() { runtime.LockOSThread() }
