package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/solverfarm/solverfarm/internal/plain"
)

const (
	// A terminal shows progress once a command has printed nothing for silence, and redraws it every redrawInterval.
	silence        = time.Second
	redrawInterval = 250 * time.Millisecond
	// lineInterval is how often progress is printed where there is no terminal.
	lineInterval = 30 * time.Second
	eraseLine    = "\r\x1b[K"
	eraseScreen  = "\x1b[H\x1b[2J"
)

// runsUntilStopped annotates a command that has no end to progress towards.
const runsUntilStopped = "runs until stopped"

// progress is every command's standard error. It says what the command is doing: in the last line of a
// terminal, out of the way of whatever else is printed, and elsewhere in a line now and then.
// Text reaches the terminal only through package plain, here and in resultWriter.
type progress struct {
	out      io.Writer
	messages *plain.Writer
	terminal bool

	mu          sync.Mutex
	text        string // Empty while there is nothing to show.
	done, total int    // Without a total, the time since the start is shown.
	started     time.Time
	lastOutput  time.Time
	drawn       bool
}

func newProgress(stderr io.Writer) *progress {
	return &progress{out: stderr, messages: plain.NewWriter(stderr), terminal: isTerminal(stderr), started: time.Now(), lastOutput: time.Now()}
}

func progressOf(cmd *cobra.Command) *progress { return cmd.ErrOrStderr().(*progress) }

// keepDrawing draws until stop is called.
func (p *progress) keepDrawing() (stop func()) {
	ticker, stopped := time.NewTicker(lineInterval), make(chan struct{})
	if p.terminal {
		ticker.Reset(redrawInterval)
	}
	go func() {
		for {
			select {
			case now := <-ticker.C:
				p.draw(now)
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		close(stopped)
		p.hide()
	}
}

// show names work of unknown length.
func (p *progress) show(text string) { p.showShare(text, 0, 0) }

func (p *progress) showShare(text string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text, p.done, p.total = plain.Text(text), done, total
	if text == "" {
		p.erase()
	}
}

func (p *progress) hide() { p.show("") }

// pulled shows how much of a bundle is written.
func (p *progress) pulled(done, total int) {
	p.showShare(fmt.Sprintf("writing the bundle: %d/%d instances", done, total), done, total)
}

func (p *progress) draw(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.text == "" || p.terminal && now.Sub(p.lastOutput) < silence {
		return
	}
	text := p.text
	if p.total == 0 {
		text += fmt.Sprintf(" (%v)", now.Sub(p.started).Truncate(time.Second))
	}
	if !p.terminal {
		fmt.Fprintln(p.out, text)
		return
	}
	if p.total > 0 {
		text = bar(p.done, p.total) + text
	}
	// Wrapping is off meanwhile, since only the last row of a wrapped line could be erased.
	fmt.Fprint(p.out, eraseLine+"\x1b[?7l"+text+"\x1b[?7h")
	p.drawn = true
}

func bar(done, total int) string {
	const width = 20
	done = min(done, total)
	filled := width * done / total
	return fmt.Sprintf("%3d%% |%s%s| ", 100*done/total, strings.Repeat("█", filled), strings.Repeat(" ", width-filled))
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.out, eraseLine)
	}
	p.drawn = false
}

func (p *progress) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.lastOutput = time.Now()
	return p.messages.Write(text)
}

// resultWriter is every command's standard output. Progress ends where results begin.
type resultWriter struct {
	out      io.Writer
	text     *plain.Writer
	progress *progress
}

func newResultWriter(stdout io.Writer, shown *progress) resultWriter {
	return resultWriter{out: stdout, text: plain.NewWriter(stdout), progress: shown}
}

func (w resultWriter) Write(text []byte) (int, error) {
	w.progress.hide()
	return w.text.Write(text)
}

// clearScreen does nothing unless standard output is a terminal.
func clearScreen(cmd *cobra.Command) {
	if out := cmd.OutOrStdout().(resultWriter).out; isTerminal(out) {
		fmt.Fprint(out, eraseScreen)
	}
}

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
