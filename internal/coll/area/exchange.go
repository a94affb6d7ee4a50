package area

import (
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
)

// In an exchange only its two ends know how long a block is. So each member posts a stream, in as
// many steps as that takes: a directory, and then its blocks, for the next member first. A reader
// finds in the directory which steps concern it, and leaves out the others.
//
// A long block is only announced there, and the caller sends it as a message.

// MaxBlock is the longest block that is copied through the area. A message copies a longer one only once.
const MaxBlock = 256 << 10

// maxStream bounds what an alltoall posts, and so what one in place sets aside, however many members there are.
const maxStream = 4 << 20

// longestBlock is the same on all members.
func (a *Area) longestBlock(e *Exchange) int {
	if e.Moves(Everyone, Everyone) {
		return min(MaxBlock, maxStream/a.Members)
	}
	return MaxBlock
}

// An entry of a directory is two words: where the block ends in the stream, and its signature with two flags.
const (
	entrySize = 8
	isLong    = 1 << 31
	wantsNone = 1 << 30 // in an alltoall: the poster expects no block from this reader, and so may not look for one
)

// An Exchange is one member's part in a gather, a scatter or an alltoall, whose blocks may differ.
// The caller deals with the block that stays.
type Exchange struct {
	Send, Recv Blocks
	From, To   int             // a member, or Everyone
	Like       datatype.Buffer // any block if all must be equally long, and otherwise empty
	TakesShort bool            // a block may fill only the start of its place

	// Staging has room for the stream if Send is Recv, and StagingSize asks for it.
	Staging []byte

	// Pairs has an element for each member, and is zero at first.
	Pairs []Pair
}

// A Pair is this member and another. Messages pass between them only if each has found the
// other in the same call, so that none is left waiting after a mismatch.
type Pair struct {
	Sends, Receives bool // a long block
	stream          span // where the other's has a block for this one
}

// Moves reports whether one member has a block for another.
func (e *Exchange) Moves(from, to int) bool {
	return (e.From == Everyone || e.From == from) && (e.To == Everyone || e.To == to)
}

// readers returns how many members a poster has blocks for.
func (a *Area) readers(e *Exchange, poster int) int {
	switch {
	case e.From != Everyone && e.From != poster || e.To == poster:
		return 0
	case e.To == Everyone:
		return a.Members - 1
	}
	return 1
}

// readerAt returns the member at a place in this one's directory.
func (a *Area) readerAt(e *Exchange, place int) int {
	switch {
	case e.To != Everyone:
		return e.To
	case a.Me+1+place < a.Members:
		return a.Me + 1 + place
	}
	return a.Me + 1 + place - a.Members
}

// outgoing returns the block at a place in this member's directory, and its bytes in the stream.
func (a *Area) outgoing(e *Exchange, place int) (b datatype.Buffer, bytes int) {
	if b = e.Send.Block(a.readerAt(e, place)); b.Size() > a.longestBlock(e) {
		return b, 0
	}
	return b, b.Size()
}

// ignores reports whether this member need not wait for another. An alltoall is often sparse.
func (e *Exchange) ignores(member int) bool {
	return e.Moves(Everyone, Everyone) && e.Recv.Block(member).Size() == 0
}

func (a *Area) streamSize(e *Exchange) (size int) {
	for place := range a.readers(e, a.Me) {
		_, bytes := a.outgoing(e, place)
		size += entrySize + bytes
	}
	return size
}

// StagingSize returns the bytes that an exchange in place must set aside.
func (a *Area) StagingSize(e *Exchange) int {
	if size := a.streamSize(e); size > a.stride() {
		return size
	}
	return 0
}

// Exchange moves the blocks that are not long, and finds out which others are on their way.
func (a *Area) Exchange(e *Exchange) error {
	out, root := stream{Exchange: e, area: a, size: a.streamSize(e)}, max(e.From, e.To, 0)
	if len(e.Staging) > 0 {
		out.read(e.Staging)
		out.at, out.staged = 0, e.Staging
	}
	first, stride := a.stamp, a.stride()
	last := first + uint64(a.Members*(MaxBlock/CellSize+1))
	err := out.post(stride, root, true)
	if err == nil {
		err = a.meet(e, root)
	}
	if err == nil && e.From == a.Me {
		err = a.claimRoot()
	}
	for step := 0; err == nil; {
		var next int
		if next, err = a.takeStreams(e, span{step * stride, (step + 1) * stride}, root); out.at < out.size {
			next = out.at
		}
		if err != nil || next == noMore {
			break
		}
		step = next / stride
		a.stamp = first + uint64(step)
		err = out.post(stride, root, out.at < out.size)
	}
	return a.endAt(last, err)
}

// A stream is what a member has yet to post.
type stream struct {
	*Exchange
	area          *Area
	size, at      int
	place, offset int // of the block that comes next, and within that
	staged        []byte
}

// post takes a step.
func (s *stream) post(stride, root int, posts bool) error {
	if !posts {
		s.area.pass()
		return nil
	}
	room, fresh, err := s.area.reserve(min(stride, s.size-s.at))
	if fresh {
		s.read(room)
		s.area.publish(s.Like.Size(), root)
	}
	return err
}

// read fills room with the next bytes. The first must have room for the directory.
func (s *stream) read(room []byte) {
	a, at := s.area, s.at
	if s.at += len(room); s.staged != nil {
		copy(room, s.staged[at:])
		return
	}
	if at == 0 {
		readers := a.readers(s.Exchange, a.Me)
		for place, end := 0, readers*entrySize; place < readers; place++ {
			b, bytes := a.outgoing(s.Exchange, place)
			word := uint32(a.signatureOf(b))
			if end += bytes; bytes < b.Size() {
				word |= isLong
			}
			if s.ignores(a.readerAt(s.Exchange, place)) {
				word |= wantsNone
			}
			binary.NativeEndian.PutUint32(room, uint32(end))
			binary.NativeEndian.PutUint32(room[entrySize/2:], word)
			room = room[entrySize:]
		}
	}
	for len(room) > 0 {
		b, bytes := a.outgoing(s.Exchange, s.place)
		n := min(len(room), bytes-s.offset)
		if n > 0 {
			b.Pack(room[:n], s.offset)
		}
		if room, s.offset = room[n:], s.offset+n; s.offset == bytes {
			s.place, s.offset = s.place+1, 0
		}
	}
}

// signatureOf returns what a message of b would carry.
func (a *Area) signatureOf(b datatype.Buffer) signature.Signature {
	if b.Type == datatype.Byte {
		return a.Signature
	}
	return a.Signature.With(b.Type)
}

// meet reads the first notices of those that have a block for this member, and of those that might
// miss one from it. It goes on after a mismatch, since others may wait for messages. When it must
// not wait any more, it takes the remaining members to agree with this one.
func (a *Area) meet(e *Exchange, root int) (failure error) {
	waits, met := true, 1
	for member := range e.Pairs {
		if member == a.Me {
			continue
		}
		pair, sent := &e.Pairs[member], 0
		if e.Moves(a.Me, member) {
			sent = e.Send.Block(member).Size()
		}
		pair.Sends = sent > a.longestBlock(e)
		reads := e.Moves(member, a.Me) && (sent > 0 || !e.ignores(member))
		if !reads && !pair.Sends {
			continue
		}
		var err error
		if met++; waits {
			err = a.expect(member, e.Like, root)
		}
		switch {
		case !waits || err != nil && (a.Scope.Err() != nil || a.rank.Process().Broken(a.Scope) != nil):
			waits, pair.Receives = false, reads && e.Recv.Block(member).Size() > a.longestBlock(e)
		case err != nil:
			waits, pair.Sends = !errors.Is(err, signature.ErrGivenUp), false
		case reads:
			err = a.readEntry(e, member, sent)
		}
		failure = cmp.Or(failure, err)
	}
	if failure == nil && met == a.Members {
		a.Floor = a.stamp
	}
	return failure
}

// readEntry checks what a member says of its pair with this one, which sends it so many bytes.
func (a *Area) readEntry(e *Exchange, member, sent int) (err error) {
	directory, place := a.memory.Bytes[a.notice(member).Offset:], 0
	if e.To == Everyone {
		if place = a.Me - member - 1; place < 0 {
			place += a.Members
		}
	}
	word := func(offset int) uint32 { return binary.NativeEndian.Uint32(directory[offset:]) }
	pair, flags, rank := &e.Pairs[member], word(place*entrySize+entrySize/2), a.peers[member].Rank
	if flags&wantsNone != 0 && sent > 0 {
		has, _ := a.Signature.Amounts(e.Send.Block(member).Type, sent, 0)
		pair.Sends, err = false, fault.New(fault.Truncate, "this rank sends %s to rank %d, which expects none; the ranks disagree on the counts", has, rank)
	}
	if e.ignores(member) {
		return err
	}
	pair.Receives, pair.stream = flags&isLong != 0, span{a.readers(e, member) * entrySize, int(word(place * entrySize))}
	if place > 0 {
		pair.stream.from = int(word((place - 1) * entrySize))
	}
	if err != nil || pair.Receives {
		return err
	}
	b := e.Recv.Block(member)
	m, wanted := signature.Message{Signature: signature.Signature(flags &^ wantsNone), Source: rank, Bytes: pair.stream.len()}, a.signatureOf(b)
	if err = wanted.Check(m, b, a.Scope.Local.Size()); err == nil && (m.Bytes > b.Size() || m.Bytes < b.Size() && (m.Bytes == 0 || !e.TakesShort)) {
		return wanted.Inexact(m, b.Type, b.Size())
	}
	return err
}

const noMore = 1<<31 - 1

// takeStreams stores what the current step, which has a window of each stream, has for
// this member. It returns the next offset at which any stream has more.
func (a *Area) takeStreams(e *Exchange, window span, root int) (next int, err error) {
	next = noMore
	for member := range e.Pairs {
		block := e.Pairs[member].stream
		if block.len() > 0 && block.to > window.to {
			next = min(next, max(block.from, window.to))
		}
		if now := block.within(window); now.len() > 0 {
			if err = a.expect(member, e.Like, root); err == nil {
				err = e.Recv.Block(member).Unpack(a.data(member, part{now.from - window.from, now.len()}), now.from-block.from)
			}
			if err != nil {
				break
			}
		}
	}
	return next, err
}
