package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/output"
)

// Streams are the standard streams of a job as a whole.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// readInput passes on one piece of standard input. An error ends the input.
func (l *launcher) readInput() {
	data := make([]byte, 64<<10)
	n, err := io.ReadAtLeast(l.stdin, data, 1)
	if file, ok := l.stdin.(*os.File); ok && errors.Is(err, syscall.EIO) && term.IsTerminal(int(file.Fd())) {
		l.loop.After(200*time.Millisecond, func() { go l.readInput() }) // the job is in the background
		return
	}
	l.toHostOf(int(l.world.ProcessOf(l.job.Input).Index), control.Input{Data: data[:n]})
}

func (l *launcher) print(piece control.Output) {
	first, count := l.world.RanksOf(l.world.Process(piece.Stream.Process))
	wanted := func(r Ranks) bool { return r.First < first+count && first <= r.Last }
	if len(l.job.OutputFrom) == 0 || slices.ContainsFunc(l.job.OutputFrom, wanted) {
		l.printer.Print(piece)
	} else if piece.Confirm {
		l.toHostOf(piece.Stream.Process, control.Printed{Stream: piece.Stream})
	}
}

func (l *launcher) outputOptions(streams Streams) output.Options {
	options := output.Options{
		Stdout: streams.Stdout, Stderr: streams.Stderr,
		Printed: func(s control.Stream) { l.toHostOf(s.Process, control.Printed{Stream: s}) },
		Failed:  func(err error) { l.loop.Post(func() { l.outputFailed(err) }) },
	}
	if l.job.MergeStderr {
		options.Stderr = streams.Stdout
	}
	if l.job.Label != "" {
		options.Label = func(s control.Stream) string {
			return l.expand(l.job.Label, s, time.Now().Format("2006-01-02 15:04:05.000"))
		}
	}
	if files, started := l.job.Files, strconv.FormatInt(time.Now().Unix(), 10); files.Stdout+files.Stderr != "" {
		options.Copy = files.Copy
		options.File = func(s control.Stream) string {
			if s.Stderr && !l.job.MergeStderr {
				return l.expand(files.Stderr, s, started)
			}
			return l.expand(files.Stdout, s, started)
		}
	}
	return options
}

// expand fills in the pattern of a label or of a file's name.
func (l *launcher) expand(pattern string, s control.Stream, now string) string {
	process := l.world.Process(s.Process)
	var label strings.Builder
	for rest := pattern; rest != ""; {
		text, width := rest[:1], 2
		switch rest[:min(2, len(rest))] {
		case "%r":
			text = rankRange(l.world.RanksOf(process))
		case "%R":
			first, _ := l.world.RanksOf(process)
			text = fmt.Sprintf("%0*d", len(strconv.Itoa(l.world.Ranks()-1)), first)
		case "%g":
			text = "0"
		case "%n":
			text = fmt.Sprintf("navette-%08x", uint32(l.world.Job()))
		case "%p":
			text = strconv.Itoa(l.hostOf(s.Process))
		case "%h":
			text = l.world.Hosts()[l.hostOf(s.Process)].Name
		case "%S":
			text = l.world.Hosts()[l.hostOf(s.Process)].Site
		case "%s":
			text = map[bool]string{false: "stdout", true: "stderr"}[s.Stderr]
		case "%t":
			text = now
		case "%%":
		default:
			width = 1
		}
		label.WriteString(text)
		rest = rest[width:]
	}
	return label.String()
}
