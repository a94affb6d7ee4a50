package ofi

import (
	"encoding/hex"
	"reflect"
	"testing"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabrictest"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func TestWireFormOfVersion1(t *testing.T) {
	const sample = "01000000" + "02000000" + "0300000000000000" + "04000000" + "05000000" + // head
		"07" + "28" + "01000000" + // record
		"0600000000000000" + "0700000000000000" + "0800000000000000" + "0900000000000000" + "0a00000000000000" + "ff"
	h, n := head{numbered, 2, 3, 4, 5}, descriptor{6, 7, 8, fabric.Remote{Address: 9, Key: 10}}
	packet, header := make([]byte, headSize), n.encode()
	h.encode(packet)
	if packet = (record{granted, header[:], []byte{255}}).appendTo(packet); hex.EncodeToString(packet) != sample {
		t.Errorf("the packet is %x", packet)
	}
	r, _, _ := parseRecord(packet[headSize:])
	if got, err := parseDescriptor(r.header); got != n || parseHead(packet) != h {
		t.Errorf("it reads as %+v and %+v, %v", parseHead(packet), got, err)
	}
	got, err := parseAddress([]byte(`{"Version":1,"Provider":"tcp","Name":"AQI=","Listener":"1,127.0.0.1","Mailbox":256,"Pool":4096,"Credits":3}`))
	if want := (address{1, "tcp", []byte{1, 2}, "1,127.0.0.1", 256, 4096, 3}); !reflect.DeepEqual(got, want) {
		t.Errorf("the address reads as %+v, %v", got, err)
	}
}

// discarding takes the place of the engine, which lands only a body that it expects.
type discarding struct{ tap }

func (d *discarding) Land(_ []byte, size int) transport.Sink {
	if size > 1<<16 {
		return nil
	}
	return &plain{memory: make([]byte, size)}
}

// FuzzRecords gives a link that is streaming whatever a peer might send.
func FuzzRecords(f *testing.F) {
	for kind := hello; kind <= done+1; kind++ {
		n := descriptor{id: 1, size: 5000}.encode()
		f.Add(record{kind, n[:], n[:]}.appendTo(nil))
	}
	f.Add([]byte{byte(frame), 1, 255, 255, 255, 255, 0})
	f.Fuzz(func(t *testing.T, records []byte) {
		values := valuesOf(t, inMemory, small)
		network := new(fabrictest.Network)
		job := transporttest.NewJob(t, 2, func(id transport.Identity) (transport.Transport, error) {
			return opening(network.Open()).New(id, values)
		})
		a, b := job.Hosts[0], job.Hosts[1]
		a.Lock()
		l := a.Link(b).(*link)
		l.receiver = new(discarding)
		l.Stream([]byte{1}, &plain{memory: make([]byte, 40_000)})
		l.takeInOrder(records)
		taken, cause := l.received == 1, l.cause
		a.Unlock()
		if !taken && cause == nil {
			t.Error("the packet was neither taken nor refused")
		}
		for range 5 {
			a.Poll()
		}
	})
}
