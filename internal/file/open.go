package file

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/navette-mpi/navette/internal/comm"
	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/fault"
	"github.com/navette-mpi/navette/internal/info"
)

// Spec is one rank's arguments to Open.
type Spec struct {
	Name           string
	Mode           Mode
	Hints          *info.Info
	Representation *Representation // until a view is set

	// Refusal is what the face found wrong with the arguments, if anything.
	Refusal error
}

// Open opens a file on all ranks of c, which all call it. If it fails on one, or
// if they do not all see the same file, it fails on all.
func Open(c *comm.Comm, spec Spec) (*File, error) {
	if c.IsInter() {
		return nil, fault.New(fault.Comm, "a file cannot be opened on an intercommunicator: merge it first")
	}
	private, err := c.Create(c.Group())
	if err != nil {
		return nil, err
	}
	f := &File{comm: private.Serving(c), name: spec.Name, mode: spec.Mode}
	if f.keeper, _, err = private.Private(); err != nil {
		return nil, err
	}
	host, err := private.SplitType(comm.SplitShared, 0, nil)
	if err != nil {
		return nil, err
	}
	hosts, err := f.poll(nil, ballot{sum: [3]int64{number(host.Rank() == 0)}})
	if err != nil {
		return nil, err
	}
	f.hosts = int(hosts.sum[0])
	if err := f.accept(spec); err != nil {
		return nil, err
	}
	_, besideFirst := host.Group().RankOf(private.Group().Endpoint(0))
	if err := f.openEverywhere(besideFirst); err != nil {
		return nil, err
	}
	return f, nil
}

// accept checks the arguments of all ranks, and keeps this one's.
func (f *File) accept(spec Spec) error {
	var badName, badHint, badView error
	if f.path, badName = filepath.Abs(spec.Name); spec.Name == "" {
		badName = fault.New(fault.BadFile, "the file's name is empty")
	}
	f.hints, badHint = f.defaultHints().with(spec.Hints, f.comm.Size())
	f.view, badView = newView(View{Element: datatype.Byte, Tile: datatype.Byte, Representation: spec.Representation}, f.mode)
	refusal := cmp.Or(spec.Refusal, f.mode.check(), classified(badName), badHint, badView)
	return f.agree(refusal, append(f.hints.terms(), term{"mode", int64(f.mode)})...)
}

// openEverywhere lets rank 0 go first, so that it alone creates the file.
func (f *File) openEverywhere(besideFirst bool) error {
	var first identity
	var created bool
	var failure error
	if f.comm.Rank() == 0 {
		if first, created, failure = f.openHere(f.mode&Create != 0); failure == nil && f.hosts > 1 && f.mode&ReadOnly == 0 {
			if first.witness = leaveWitness(f.name); first.witness != 0 {
				defer os.Remove(witnessPath(f.name, first.witness))
			}
		}
	}
	err := f.agree(failure)
	if err == nil {
		err = f.comm.Bcast(bufferOf(&first), 0)
	}
	if err == nil {
		err = f.agree(f.follow(first, besideFirst))
	}
	if err != nil {
		f.comm.Engine().Unregister(f.keeper)
		_ = f.storage.Close() // the failure to open is the news
		if created {
			_ = os.Remove(f.name)
		}
	}
	return err
}

// follow opens the file that rank 0 has, and sets the pointers.
func (f *File) follow(first identity, besideFirst bool) error {
	if f.mode&Append != 0 {
		if first.size > maxOffset {
			return errTooFar
		}
		f.pointer = int(first.size)
	}
	if f.comm.Rank() == 0 {
		f.comm.Engine().Register(f.keeper, &keeper{scope: f.comm.Scope(), pointer: f.pointer})
		return nil
	}
	own, _, err := f.openHere(false)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !first.matches(own, f.name, besideFirst) {
		return fault.New(fault.NotSame, "%s is not the file that rank 0 has opened: name one file, on a file system that all ranks share", f.path)
	}
	return err
}

func (f *File) openHere(create bool) (own identity, created bool, err error) {
	flags := f.mode.flags()
	if create {
		_, absent := os.Lstat(f.name)
		if flags, created = flags|os.O_CREATE, absent != nil; f.mode&Exclusive != 0 {
			flags |= os.O_EXCL
		}
	}
	if f.storage, err = os.OpenFile(f.name, flags, f.hints.permissions); err != nil {
		return own, false, classified(err)
	}
	facts, err := f.storage.Stat()
	switch {
	case err != nil:
		return own, created, classified(err)
	case facts.IsDir():
		return own, created, errDirectory(f.name)
	}
	f.regular = facts.Mode().IsRegular()
	return identityOf(facts), created, nil
}
