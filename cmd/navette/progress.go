package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// A progressBar is one line on a terminal. Work that ends quickly never shows it.
type progressBar struct {
	out      *os.File
	terminal bool
	next     time.Time // the earliest that it is drawn
	shown    bool
}

func newProgressBar(out *os.File) *progressBar {
	return &progressBar{out: out, terminal: term.IsTerminal(int(out.Fd())), next: time.Now().Add(200 * time.Millisecond)}
}

// stage returns the function that draws a named part of the work.
func (b *progressBar) stage(name string) func(done, total int64) {
	return func(done, total int64) {
		const width = 30
		// The start of a stage replaces what is shown at once.
		if now := time.Now(); b.terminal && (now.After(b.next) || b.shown && done == 0) {
			percent := int(min(100*done/max(total, 1), 100))
			fmt.Fprintf(b.out, "\r%-9s [%-*s] %3d%%", name, width, strings.Repeat("=", percent*width/100), percent)
			b.next, b.shown = now.Add(100*time.Millisecond), true
		}
	}
}

func (b *progressBar) clear() {
	if b.shown {
		fmt.Fprint(b.out, "\r\x1b[K")
		b.shown = false
	}
}
