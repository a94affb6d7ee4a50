package engine

import (
	"encoding/binary"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// A letter is a step of a revocation or an agreement. Letters travel as notes, so
// the engine reads them whatever the program is doing.
type letter struct {
	kind     letterKind
	context  Context
	from, to placement.Endpoint
	number   uint64 // of the agreement, from 1
	vote            // of a revocation, failed is all the members
}

type letterKind uint8

const (
	revocationLetter letterKind = iota
	ballotLetter                // the joint vote of a subtree, on its way up
	decisionLetter
	letterKinds
)

// letterHead is the kind and six words. The two groups follow.
const letterHead = 1 + 6*8

func (l *letter) encode() []byte {
	failed := l.failed.Append(nil)
	data := []byte{byte(l.kind)}
	for _, word := range [...]uint64{uint64(l.context), uint64(l.from), uint64(l.to), l.number, l.flags, uint64(len(failed))} {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return l.acknowledged.Append(append(data, failed...))
}

func parseLetter(data []byte) (*letter, error) {
	if len(data) < letterHead || letterKind(data[0]) >= letterKinds {
		return nil, wire.ErrMalformed
	}
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(data[1+8*i:]) }
	l := &letter{kind: letterKind(data[0]), context: Context(word(0)), from: placement.Endpoint(word(1)), to: placement.Endpoint(word(2)), number: word(3)}
	groups := data[letterHead:]
	if word(5) > uint64(len(groups)) {
		return nil, wire.ErrMalformed
	}
	var err error
	if l.failed, err = group.Parse(groups[:word(5)]); err != nil {
		return nil, err
	}
	l.flags = word(4)
	l.acknowledged, err = group.Parse(groups[word(5):])
	return l, err
}

// post sends a letter. If it is for this process, readLetters must follow.
func (p *Process) post(l *letter) {
	if p.local(l.to) != nil {
		p.letters = append(p.letters, l)
	} else if to := p.peerAt(l.to); to.lost == nil {
		to.count(+1)
		p.sendOOB(to, recoveryTopic, l.encode())
	}
}

func (p *Process) receiveLetter(from placement.Process, note []byte) {
	p.peer(from).count(-1)
	l, err := parseLetter(note)
	if err == nil && p.local(l.to) == nil {
		err = errNoSuchRank
	}
	if err != nil {
		p.peer(from).Lost(fmt.Errorf("protocol error: %w", err))
		return
	}
	p.letters = append(p.letters, l)
	p.readLetters()
}

// readLetters never nests, so a tree of any depth inside the process needs no stack.
func (p *Process) readLetters() {
	if p.reading {
		return
	}
	p.reading = true
	for i := 0; i < len(p.letters); i++ {
		switch l := p.letters[i]; {
		case l.kind == revocationLetter:
			p.revoke(l.context, l.failed)
		case !p.certainlyDead(l.from): // or it could undo what has been decided without its sender
			p.circle(p.local(l.to), l.context).read(l)
		}
	}
	p.letters, p.reading = nil, false
}
