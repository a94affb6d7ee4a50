package engine

import (
	"regexp"
	"testing"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/transport"
)

type roomyLink struct {
	manualLink
	room int
}

func (l roomyLink) HasRoom(body int) bool { return body <= l.room }

func TestLargerMessagesAreEagerWhileTheLinkHasRoom(t *testing.T) {
	const most = transport.MaxRoomyBody
	everyOther, err := datatype.Vector(most/8, 1, 2, datatype.Float64.Type())
	if err != nil {
		t.Fatal(err)
	}
	bytes := func(size int) datatype.Buffer { return datatype.BytesOf(make([]byte, size)) }
	for name, c := range map[string]struct {
		data         datatype.Buffer
		room, credit int
		want         string
	}{
		"the largest":  {bytes(most), most, 2 * most, `Eager tag=0 size=65536$`},
		"one more":     {bytes(most + 1), 2 * most, 2 * most, `RTS id=\d+ tag=0 size=65537$`},
		"no room":      {bytes(most), most - 1, 2 * most, `RTS .* bufferable$`},
		"no credit":    {bytes(most), most, most, `RTS .* no-credit`},
		"neither":      {bytes(most), 0, 0, `RTS .*65536 bufferable$`},
		"scattered":    {datatype.Scratch(everyOther.Commit(), 1), most, 2 * most, `RTS .*65536 bufferable$`},
		"small anyway": {bytes(transport.MinBody), 0, most, `Eager`},
	} {
		j := newManualJob(t, 2, 0, nil)
		p, receiver := j.ranks[0].process, j.ranks[1]
		to := p.peer(receiver.process.Self())
		to.Conn, to.credit = p.newConn(roomyLink{manualLink{j, 0, 1, 0}, c.room}), c.credit
		j.ranks[0].Isend(&Transfer{Buffer: c.data, Peer: receiver.Endpoint()})
		if len(j.frames) != 1 || !regexp.MustCompile(c.want).MatchString(j.frames[0].String()) {
			t.Errorf("%s: sent %v, want %s", name, j.frames, c.want)
		}
	}
}
