package mpiio

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
)

// Spec is one rank's arguments to Open.
type Spec struct {
	Name           string
	Mode           Mode
	Hints          *info.Info
	Representation *Representation // until a view is set

	// Strict makes errors of a read that meets the end of the file and, if all ranks
	// set it, of a collective write that gives a byte two values.
	Strict bool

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
	f := &File{comm: private.Serving(c), name: spec.Name, mode: spec.Mode, strict: spec.Strict}
	if f.server, _, err = private.Private(); err != nil {
		return nil, err
	}
	host, err := private.SplitType(comm.SplitShared, 0, nil)
	if err != nil {
		return nil, err
	}
	all, err := f.combine(nil, contribution{sum: [3]int64{number(host.Rank() == 0), number(spec.Strict)}})
	if err != nil {
		return nil, err
	}
	f.hosts, f.strictRanks = int(all.sum[0]), int(all.sum[1])
	if err := f.accept(spec); err != nil {
		return nil, err
	}
	_, besideFirst := host.Group().RankOf(private.Group().Endpoint(0))
	rank := private.Engine()
	f.audit = check.Of(rank.Process()).NewFile(check.Object{Rank: rank, Members: private.Group(), Scope: private.Scope(), Context: f.server}, f.name)
	if err := f.openEverywhere(besideFirst); err != nil {
		f.audit.Close()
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
	return f.agree(refusal, append(f.hints.arguments(), argument{name: "mode", value: int64(f.mode)})...)
}

// openEverywhere lets rank 0 go first, so that it alone creates the file.
func (f *File) openEverywhere(besideFirst bool) error {
	var first identity
	var created bool
	var failure error
	if f.comm.Rank() == 0 {
		if first, created, failure = f.openHere(f.mode&Create != 0); failure == nil {
			first.stripe = int64(f.storage.stripe())
		}
		if failure == nil && f.hosts > 1 && f.mode&ReadOnly == 0 {
			if first.marker = leaveMarker(f.name); first.marker != 0 {
				defer os.Remove(markerPath(f.name, first.marker))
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
	if err == nil && f.mode&Truncate != 0 { // last, so that an open that fails destroys nothing
		err = f.changeSize(0, f.truncateIfRegular)
	}
	if err != nil {
		f.comm.Engine().Unregister(f.server)
		if f.storage != nil {
			_ = f.storage.Close() // the failure to open is the news
		}
		if created {
			_ = os.Remove(f.name)
		}
	}
	return err
}

func (f *File) truncateIfRegular(size int64) error {
	if !f.regular {
		return nil
	}
	return f.storage.Truncate(size)
}

// follow opens the file that rank 0 has, and sets the pointers.
func (f *File) follow(first identity, besideFirst bool) error {
	f.stripe = int(min(max(first.stripe, pageSize), maxWindow))
	if f.mode&(Append|Truncate) == Append {
		if first.size > maxOffset {
			return errTooFar
		}
		f.pointer = int(first.size)
	}
	if f.comm.Rank() == 0 {
		f.comm.Engine().Register(f.server, &server{scope: f.comm.Scope(), pointer: f.pointer})
		return nil
	}
	own, _, err := f.openHere(false)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !first.matches(own, f.name, besideFirst) {
		return fault.New(fault.NotSame, "%s is not the file that rank 0 has opened: name one file, on a file system that all ranks share", f.path)
	}
	return err
}

func (f *File) openHere(create bool) (own identity, created bool, err error) {
	lookAfresh(f.name)
	flags := f.mode.flags()
	if create {
		_, absent := os.Lstat(f.name)
		if flags, created = flags|os.O_CREATE, absent != nil; f.mode&Exclusive != 0 {
			flags |= os.O_EXCL
		}
	}
	opened, err := os.OpenFile(f.name, flags, f.hints.permissions)
	if err != nil {
		return own, false, classified(err)
	}
	facts, err := opened.Stat()
	f.regular = err == nil && facts.Mode().IsRegular()
	if f.regular && f.mode&(UniqueOpen|WriteOnly) == UniqueOpen|WriteOnly {
		opened = readableTwin(opened, facts)
	}
	f.storage = newStorage(describe(opened), f.regular, f.contended())
	switch facts, err = f.storage.Stat(); {
	case err != nil:
		return own, created, classified(err)
	case facts.IsDir():
		return own, created, errDirectory(f.name)
	}
	return identityOf(facts), created, nil
}

// readableTwin replaces a file by one that can be sieved, if its permissions allow that.
func readableTwin(opened *os.File, facts fs.FileInfo) *os.File {
	twin, err := os.OpenFile(opened.Name(), os.O_RDWR, 0)
	if err != nil {
		return opened
	}
	if same, err := twin.Stat(); err == nil && os.SameFile(facts, same) {
		opened, twin = twin, opened
	}
	_ = twin.Close() // nothing was written through it
	return opened
}

// contended reports whether this host may write the file while another has it open.
func (f *File) contended() bool {
	elsewhere := f.mode&UniqueOpen == 0 && len(f.comm.Engine().Process().Map().Hosts()) > 1
	return f.mode&ReadOnly == 0 && (f.hosts > 1 || elsewhere)
}
