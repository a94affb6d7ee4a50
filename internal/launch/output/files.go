package output

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/serial"
)

// keptOpen is how many files hold a descriptor between writes.
const keptOpen = 16

// files writes the streams that have files of their own. It belongs to its loop.
type files struct {
	loop     *serial.Loop
	options  Options
	byStream map[control.Stream]*writer
	byPath   map[string]*writer
	open     []*file // the last to be opened comes last
}

// file is emptied by its first write, and opened again whenever it needs to be.
type file struct {
	files   *files
	path    string
	created bool
	handle  *os.File
}

func (f *files) print(piece control.Output, path string) {
	f.loop.Post(func() {
		w := f.byStream[piece.Stream]
		if w == nil {
			if w = f.byPath[path]; w == nil {
				out := &file{files: f, path: path}
				w = &writer{loop: f.loop, merger: newMerger(out, f.options, time.Now)}
				f.byPath[path] = w
				if _, err := out.Write(nil); err != nil { // a silent rank has a file too
					f.options.Failed(err)
				}
			}
			f.byStream[piece.Stream] = w
		}
		w.merger.add(piece)
		w.schedule()
	})
}

func (f *files) flush(done func()) {
	f.loop.Post(func() {
		for _, w := range f.byPath {
			w.merger.finish()
		}
		if err := f.closeOldest(len(f.open)); err != nil {
			f.options.Failed(err)
		}
		done()
	})
}

func (f *files) closeOldest(count int) (err error) {
	for _, out := range f.open[:count] {
		err, out.handle = errors.Join(err, out.handle.Close()), nil
	}
	f.open = f.open[count:]
	return err
}

func (f *file) Write(data []byte) (int, error) {
	if f.handle == nil {
		mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
		err := f.files.closeOldest(max(0, len(f.files.open)+1-keptOpen))
		if !f.created && err == nil {
			mode, f.created, err = mode|os.O_TRUNC, true, os.MkdirAll(filepath.Dir(f.path), 0o777)
		}
		if err == nil {
			f.handle, err = os.OpenFile(f.path, mode, 0o666)
		}
		if err != nil {
			return 0, err
		}
		f.files.open = append(f.files.open, f)
	}
	return f.handle.Write(data)
}
