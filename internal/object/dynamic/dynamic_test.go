package dynamic

import (
	"bytes"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/info"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

func TestSoftPicksTheMostRanksAllowed(t *testing.T) {
	for soft, want := range map[string]any{
		"": 9, "1:20": 9, "2:10:2,7": 8, " 2 : 4 , 12": 4, "20:2:-7": 6, "9": 9, "5:3,1": 1,
		"0": fault.Spawn, "10:12": fault.Spawn, "1:4:0": fault.InfoValue, "1:2:3:4": fault.InfoValue, "many": fault.InfoValue,
	} {
		hints, _ := info.FromMap(map[string]string{"soft": soft})
		if got, err := (Command{Ranks: 9, Hints: hints}).Started(); want != got && want != fault.ClassOf(err) {
			t.Errorf("%q gives %d, %v; want %v", soft, got, err, want)
		}
	}
}

// The text is that of version 1, and must stay readable.
func TestEntryCountsOnlyWhileItIsHeld(t *testing.T) {
	const port = "navette1:4711,127.0.0.1+1/ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	path := filepath.Join(t.TempDir(), "entry")
	file, err := os.Create(path)
	if err == nil {
		_, err = file.WriteString("navette-name 1\n" + port)
	}
	if err != nil {
		t.Fatal(err)
	}
	hold(file)
	if got, err := readEntry(path); got != port || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
	if address, _, err := parsePort(port); address.Port != 4711 || err != nil {
		t.Errorf("the port is at %v, %v", address, err)
	}
	file.Close() // as when its job is killed
	if _, err := readEntry(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an abandoned entry gives %v", err)
	}
	e, err := createEntry(path, "another")
	if err != nil {
		t.Fatal(err)
	}
	e.withdraw()
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestPortNameFitsEveryABI(t *testing.T) {
	for text, kept := range map[string]int{"192.168.100.100": 12, "fd00:1111:2222:3333:4444:5555:6666:7777": 5} {
		address := peernet.Address{Port: 65535, IPs: slices.Repeat([]peernet.IP{{Addr: netip.MustParseAddr(text), Interface: 1}}, 12)}
		address.IPs[0].Addr = netip.MustParseAddr("10.0.0.1")
		name := portName(address, strings.Repeat("A", secretLength))
		got, _, err := parsePort(name)
		if len(name) >= 256 || err != nil || !slices.Equal(got.IPs, address.IPs[:kept]) {
			t.Errorf("%q (%d bytes) gives %v, %v", name, len(name), got, err)
		}
	}
}

func FuzzParsePort(f *testing.F) {
	f.Add("navette1:4711,127.0.0.1+1,::1+1/ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	f.Add("navette1:/")
	f.Fuzz(func(t *testing.T, name string) {
		address, secret, err := parsePort(name)
		if err != nil && !errors.Is(err, fault.Port) || err == nil && (len(address.IPs) == 0 || len(secret) != secretLength) {
			t.Errorf("%q gives %v, %q, %v", name, address, secret, err)
		}
	})
}

func FuzzReadHandshake(f *testing.F) {
	var seed bytes.Buffer
	_ = handshakeMessage{Version: "1", Endpoint: 1 << 63, Nonce: 2, Card: []byte("{}\n")}.writeTo(&seed)
	f.Add(seed.Bytes())
	f.Add([]byte(handshakeMagic + "\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		said, err := readHandshake(bytes.NewReader(data))
		if err != nil || len(data) > 1000 || said.Card != nil && len(said.Card) == 0 {
			return
		}
		var stream bytes.Buffer
		_ = said.writeTo(&stream)
		if again, err := readHandshake(&stream); err != nil || !reflect.DeepEqual(again, said) || stream.Len() > 0 {
			t.Errorf("%+v comes back as %+v, %v", said, again, err)
		}
	})
}
