package wire

import (
	"bytes"
	"testing"
)

var samples = []Header{
	{Kind: RTS, Flags: Bufferable | NoCredit, Source: 1<<31 - 1, Tag: 5, SendID: 6, Size: 1 << 40, Signature: 1<<24 - 1},
	{Kind: CTS, SendID: 7, RecvID: 8, Size: 9},
	{Kind: BarrierOut},
}

func TestHeadersSurviveTheWire(t *testing.T) {
	for _, want := range samples {
		var got Header
		if err := got.Parse(want.Encode(new([FullSize]byte))); err != nil || got != want {
			t.Errorf("%+v came back as %+v, %v", want, got, err)
		}
	}
}

func TestEagerHeaderIsLittleEndian(t *testing.T) {
	want := []byte{1, 5, 6, 0x87, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0x80}
	if got := EncodeEager(new([FullSize]byte), 1, 2, 3, 1<<63+4, 0x870605); !bytes.Equal(got, want) {
		t.Errorf("got % x", got)
	}
}

func TestBadHeadersAreRefused(t *testing.T) {
	for _, bad := range []Header{{}, {Kind: kinds}, {Kind: Eager}, {Kind: RTS, Tag: -2}, {Kind: RTS, Size: -1}, {Kind: RTS, Flags: 0x80}, {Kind: RTS, Signature: 1 << 24}} {
		if new(Header).Parse(bad.Encode(new([FullSize]byte))) == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, h := range samples {
		f.Add(h.Encode(new([FullSize]byte)))
	}
	f.Add(EncodeEager(new([FullSize]byte), 1, 2, 3, 4, 1<<23))
	f.Add(EncodeEager(new([FullSize]byte), 1, 2, -3, 4, 1<<23))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == EagerSize {
			source, dest, tag, context, signature, ok := ParseEager((*[EagerSize]byte)(data))
			if ok && (min(source, dest, tag) < 0 || !bytes.Equal(EncodeEager(new([FullSize]byte), source, dest, tag, context, signature), data)) {
				t.Errorf("% x was accepted", data)
			}
		}
		var h Header
		if h.Parse(data) == nil && !bytes.Equal(h.Encode(new([FullSize]byte)), data) {
			t.Errorf("% x was read as %+v, which is written differently", data, h)
		}
	})
}
