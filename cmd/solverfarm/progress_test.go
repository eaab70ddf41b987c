package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestProgressOnATerminalKeepsOutOfTheWay(t *testing.T) {
	var screen strings.Builder
	p := newProgress(&screen)
	p.terminal = true
	expect := func(what string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(screen.String(), part) {
				t.Errorf("%s: %q lacks %q", what, screen.String(), part)
			}
		}
		if len(parts) == 0 && screen.Len() > 0 {
			t.Errorf("%s: it printed %q", what, screen.String())
		}
		screen.Reset()
	}
	p.show("reading")
	p.draw(p.started.Add(silence / 2))
	expect("quick work")
	p.draw(p.started.Add(3 * time.Second))
	expect("long work", "reading (3s)")
	fmt.Fprintln(p, "a warning")
	expect("a message", eraseLine+"a warning\n")
	p.pulled(5, 10)
	p.draw(time.Now().Add(silence))
	expect("a share", "50%", "5/10 instances")
	fmt.Fprint(newResultWriter(&screen, p), "the result")
	expect("a result", eraseLine+"the result")
	p.draw(time.Now().Add(time.Hour))
	expect("after the result")
}

func TestProgressElsewhereIsPlainLines(t *testing.T) {
	var log strings.Builder
	p := newProgress(&log)
	p.show("reading")
	p.draw(p.started.Add(lineInterval))
	p.pulled(5, 10)
	p.draw(p.started.Add(2 * lineInterval))
	p.hide()
	if want := "reading (30s)\nwriting the bundle: 5/10 instances\n"; log.String() != want {
		t.Errorf("got %q, want %q", log.String(), want)
	}
}
