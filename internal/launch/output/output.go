// Package output merges the streams of a job's processes into the launcher's
// own, in whole lines, and still shows a prompt that has no line end.
package output

import (
	"io"
	"os"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/serial"
)

// Options are where and how a job's output is written.
type Options struct {
	Stdout, Stderr io.Writer
	// Label returns what goes before a line of a stream. It may be nil.
	Label func(control.Stream) string
	// File returns the path of a stream's own file, if it has one. It may be nil.
	File func(control.Stream) string
	// Copy sends such a stream to Stdout or Stderr as well.
	Copy bool
	// Printed answers an Output that asks for confirmation.
	Printed func(control.Stream)
	// Failed is told of the first error in writing to any file.
	Failed func(error)
}

// Printer writes a job's output. Its methods do not block.
type Printer struct {
	stdout, stderr *writer
	files          *files
}

// launcher is the stream of the launcher's own lines.
var launcher = control.Stream{Process: -1, Stderr: true}

// writer drives the merger of one file, so that a file that blocks holds up no other.
type writer struct {
	loop   *serial.Loop
	merger *merger
	due    time.Time // of the timer, if one is running
}

// Start returns a printer.
func Start(options Options) *Printer {
	start := func(file io.Writer) *writer {
		return &writer{loop: serial.Start(), merger: newMerger(file, options, time.Now)}
	}
	p := &Printer{stdout: start(options.Stdout)}
	if p.stderr = p.stdout; !sameFile(options.Stdout, options.Stderr) {
		p.stderr = start(options.Stderr)
	}
	p.files = &files{loop: serial.Start(), options: options, byPath: map[string]*writer{}, byStream: map[control.Stream]*writer{}}
	return p
}

func sameFile(a, b io.Writer) bool {
	stat := func(w io.Writer) os.FileInfo {
		if file, ok := w.(*os.File); ok {
			info, _ := file.Stat()
			return info
		}
		return nil
	}
	return a == b || os.SameFile(stat(a), stat(b))
}

// Print takes the next piece of a stream.
func (p *Printer) Print(piece control.Output) {
	if options := p.files.options; options.File != nil && piece.Stream != launcher {
		if path := options.File(piece.Stream); path != "" && !options.Copy {
			p.files.print(piece, path)
			return
		} else if path != "" {
			unconfirmed := piece
			unconfirmed.Confirm = false
			p.files.print(unconfirmed, path)
			p.files.loop.Post(func() { p.show(piece) }) // in turn, so that the slower holds the process back
			return
		}
	}
	p.show(piece)
}

func (p *Printer) show(piece control.Output) {
	w := p.stdout
	if piece.Stream.Stderr {
		w = p.stderr
	}
	w.loop.Post(func() {
		w.merger.add(piece)
		w.schedule()
	})
}

// Say writes a line of the launcher's own.
func (p *Printer) Say(text string) {
	p.Print(control.Output{Stream: launcher, Data: []byte("navette: " + text + "\n")})
}

// Flush writes all that is held, and then calls done.
func (p *Printer) Flush(done func()) {
	p.files.flush(func() { p.stdout.flush(func() { p.FlushStderr(done) }) })
}

// FlushStderr is Flush for standard error alone.
func (p *Printer) FlushStderr(done func()) { p.stderr.flush(done) }

// Close drops what has not been written.
func (p *Printer) Close() {
	p.files.loop.Stop()
	p.stdout.loop.Stop()
	p.stderr.loop.Stop()
}

func (w *writer) flush(done func()) {
	w.loop.Post(func() {
		w.merger.finish()
		done()
	})
}

func (w *writer) schedule() {
	due := w.merger.due()
	if due.IsZero() || !w.due.IsZero() && !due.Before(w.due) {
		return
	}
	w.due = due
	w.loop.After(time.Until(due), func() {
		w.due = time.Time{}
		w.merger.expire()
		w.schedule()
	})
}
