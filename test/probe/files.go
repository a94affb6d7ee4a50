package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

const modeNew = mpi.ModeCreate | mpi.ModeReadWrite

// files checks that ranks see one another's work in a directory, though each host caches it.
func files(world *mpi.Comm) error {
	t := &trial{Comm: world}
	for _, step := range []func(directory string) error{t.createAfterALook, t.takeTurns, t.replaceByRename, t.createAfterDeletion, t.resize} {
		if err := step(os.Args[2]); err != nil || t.err != nil {
			return cmp.Or(t.err, err)
		}
	}
	return nil
}

func (t *trial) onRank(rank int, do func() error) (err error) {
	if t.Rank() == rank {
		err = do()
	}
	return cmp.Or(err, t.Barrier())
}

// holds reads a file to its end.
func (t *trial) holds(what string, f *mpi.File, want []int32) {
	got := make([]int32, len(want)+1)
	status, err := f.ReadAt(got, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	t.expect(what, err, got[:status.Count], want)
	size, err := f.Size()
	t.expect("the size "+what, err, size, int64(4*len(want)))
}

func (t *trial) createAfterALook(directory string) error {
	for _, path := range []string{filepath.Join(directory, "restart"), filepath.Join(directory, "run/1/restart")} {
		_, err := os.Stat(path)
		t.expect("a look", t.Barrier(), errors.Is(err, os.ErrNotExist), true)
		if err := t.onRank(0, func() error { return os.MkdirAll(filepath.Dir(path), 0o777) }); err != nil {
			return err
		}
		f, err := t.FileOpen(path, modeNew)
		if err != nil {
			return err
		}
		if err := f.Close(); err != nil {
			return err
		}
	}
	return nil
}

// takeTurns has each rank overwrite the file, and then lengthen it, for all to read.
func (t *trial) takeTurns(directory string) error {
	alone, err := t.Split(t.Rank(), 0)
	if err != nil {
		return err
	}
	for _, way := range []struct {
		name   string
		opener *mpi.Comm
		atomic bool
	}{{"in atomic mode", t.Comm, true}, {"after syncs", t.Comm, false}, {"through separate opens", alone, false}} {
		path := filepath.Join(directory, way.name)
		f, err := way.opener.FileOpen(path, modeNew)
		if err != nil {
			return err
		}
		reader, err := alone.FileOpen(path, mpi.ModeReadOnly)
		err = cmp.Or(err, f.SetAtomicity(way.atomic))
		for turn := 0; turn < 4*t.Size() && err == nil; turn++ {
			values := slices.Repeat([]int32{int32(turn + 1)}, 1+turn/2*700)
			err = t.onRank(turn%t.Size(), func() error { return f.WriteAt(values, 0) })
			if !way.atomic {
				err = cmp.Or(err, f.Sync(), t.Barrier(), f.Sync(), reader.Sync())
				t.holds("read-only, "+way.name, reader, values)
			}
			t.holds(way.name, f, values)
			err = cmp.Or(err, t.Barrier())
		}
		if err != nil {
			return err
		}
		if err := cmp.Or(f.Close(), reader.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) replaceByRename(directory string) error {
	path := filepath.Join(directory, "checkpoint")
	for version := range 3 {
		f, err := t.FileOpen(path+".new", modeNew|mpi.ModeTruncate)
		if err != nil {
			return err
		}
		mine := slices.Repeat([]int32{int32(version)}, 10+version)
		if err := cmp.Or(f.WriteOrdered(mine), f.Close(), t.onRank(0, func() error { return os.Rename(path+".new", path) })); err != nil {
			return err
		}
		if f, err = t.FileOpen(path, mpi.ModeReadOnly); err != nil {
			return err
		}
		t.holds("after a rename", f, slices.Repeat(mine, t.Size()))
		if err := f.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) createAfterDeletion(directory string) error {
	path := filepath.Join(directory, "scratch")
	for rank := range t.Size() {
		f, err := t.FileOpen(path, modeNew)
		if err != nil {
			return err
		}
		t.holds("of a new file", f, []int32{})
		err = cmp.Or(t.Barrier(), f.WriteAll([]int32{1}), f.Close())
		_, unseen := os.Stat(path)
		if err := cmp.Or(err, unseen, t.Barrier(), t.onRank(rank, func() error { return os.Remove(path) })); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) resize(directory string) error {
	f, err := t.FileOpen(filepath.Join(directory, "cut"), modeNew)
	if err != nil {
		return err
	}
	err = cmp.Or(f.WriteAll([]int32{1, 2, 3}), f.Sync())
	t.holds("at first", f, []int32{1, 2, 3})
	err = cmp.Or(err, f.SetSize(4), f.SetSize(16))
	t.holds("after SetSize", f, []int32{1, 0, 0, 0})
	return cmp.Or(err, f.Close())
}
