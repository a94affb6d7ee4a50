package peernet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/version"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var loopback = netip.MustParseAddr("127.0.0.1")

// member returns the configuration of a process, with settings given as name, value, ...
func member(t testing.TB, index int32, choices ...string) Config {
	texts := map[string]string{}
	for pair := range slices.Chunk(choices, 2) {
		texts[pair[0]] = pair[1]
	}
	values, err := settings.Parse(texts)
	if err != nil {
		t.Fatal(err)
	}
	return Config{Self: Name{Process, 7, index}, Secret: []byte("the secret of job 7"), Settings: values}
}

func listen(t *testing.T, c Config) (*Listener, Target) {
	l, err := c.Listen(true)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l, Target{Peer: c.Self, Address: l.Address()}
}

// converse connects, and checks both names and the data.
func converse(t *testing.T, dialer Config, l *Listener, target Target, text string) {
	t.Helper()
	out, err := dialer.Dial(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(out, text)
	out.Close()
	in, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	got, _ := io.ReadAll(in)
	if in.Peer != dialer.Self || out.Peer != target.Peer || string(got) != text {
		t.Errorf("%v said %q to %v", in.Peer, got, out.Peer)
	}
}

// mock serves one caller on loopback. Its result closes when that is over.
func mock(t *testing.T, serve func(net.Conn)) (Address, <-chan struct{}) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	t.Cleanup(func() { l.Close(); <-done })
	go func() {
		defer close(done)
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			serve(conn)
		}
	}()
	return Address{uint16(l.Addr().(*net.TCPAddr).Port), []IP{{loopback, 1}}}, done
}

func call(t *testing.T, l *Listener) net.Conn {
	conn, err := net.Dial("tcp", netip.AddrPortFrom(loopback, l.Address().Port).String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func expectDropped(t *testing.T, conn net.Conn) {
	t.Helper()
	_ = conn.SetDeadline(time.Now().Add(3 * handshakeLimit))
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the stranger was not dropped")
	}
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v; want %q in it", err, part)
		}
	}
}

func TestRelaySeesPayloadOnlyWithoutEncryptionAndNeverTheSecret(t *testing.T) {
	const payload = "the quick brown fox"
	for _, encrypt := range []bool{false, true} {
		l, target := listen(t, member(t, 0, "encrypt", fmt.Sprint(encrypt)))
		var there, back bytes.Buffer
		onward := call(t, l)
		var done <-chan struct{}
		target.Address, done = mock(t, func(conn net.Conn) {
			go func() {
				_, _ = io.Copy(onward, io.TeeReader(conn, &there))
				_ = onward.(*net.TCPConn).CloseWrite()
			}()
			_, _ = io.Copy(conn, io.TeeReader(onward, &back))
		})
		dialer := member(t, 1, "encrypt", fmt.Sprint(encrypt))
		converse(t, dialer, l, target, payload)
		<-done
		seen := there.String() + back.String()
		if strings.Contains(seen, payload) == encrypt || strings.Contains(seen, string(dialer.Secret)) {
			t.Errorf("with encrypt=%t the relay saw %q", encrypt, seen)
		}

		replay := call(t, l)
		_, _ = replay.Write(there.Bytes())
		expectDropped(t, replay)
	}
}

func TestDialNamesWhyItWasRefused(t *testing.T) {
	l, target := listen(t, member(t, 0))
	where := fmt.Sprintf("127.0.0.1:%d", target.Address.Port)

	stranger := member(t, 1)
	stranger.Secret = []byte("a guess")
	_, err := stranger.Dial(t.Context(), target)
	expectError(t, err, where, "another job secret")

	_, err = member(t, 1, "encrypt", "true").Dial(t.Context(), target)
	expectError(t, err, where, "setting encrypt")

	_, err = member(t, 1).Dial(t.Context(), Target{Peer: Name{Process, 7, 5}, Address: target.Address})
	expectError(t, err, where, "that is process 0 of job 00000007")

	converse(t, member(t, 2), l, target, "only members are accepted")
	l.Close()
	_, err = member(t, 1).Dial(t.Context(), target)
	expectError(t, err, where)
}

func TestDialRefusesFalseListeners(t *testing.T) {
	honest := member(t, 0)
	for want, serve := range map[string]func(net.Conn){
		"other than Navette": func(c net.Conn) { _, _ = io.WriteString(c, "SSH-2.0-OpenSSH_9.2\r\n") },
		"does not answer":    func(net.Conn) {},
		`Navette "0.1.0/1", which cannot work with this Navette "` + version.Protocol: func(c net.Conn) { // it has older frames
			h := honest.hello()
			h.Version = [32]byte{'0', '.', '1', '.', '0', '/', '1'}
			_, _ = c.Write(h.encode())
		},
		"another job secret": func(c net.Conn) { // it reflects the dialer's proof
			_, _ = readHello(c)
			_, _ = c.Write(honest.hello().encode())
			_, _ = io.CopyN(c, c, 32)
		},
	} {
		target := Target{Peer: honest.Self}
		if want == "does not answer" {
			target.Patience = 50 * time.Millisecond
		}
		target.Address, _ = mock(t, func(c net.Conn) { serve(c); _, _ = io.Copy(io.Discard, c) })
		_, err := member(t, 1).Dial(t.Context(), target)
		expectError(t, err, want)
	}
}

func TestListenerOutlastsJunkAndSilence(t *testing.T) {
	l, target := listen(t, member(t, 0))
	for _, junk := range [][]byte{
		[]byte("GET / HTTP/1.1\r\n\r\n"),
		bytes.Repeat([]byte{0xff}, 1<<16),
		append(helloMark[:], bytes.Repeat([]byte{0xff}, 1<<16)...),
	} {
		conn := call(t, l)
		_, _ = conn.Write(junk)
		expectDropped(t, conn)
	}
	first := call(t, l)
	for range maxCallers + 10 {
		call(t, l)
	}
	converse(t, member(t, 1), l, target, "past many silent callers")
	expectDropped(t, first)
}

func TestHostNameIsTriedWhenNoListedAddressWorks(t *testing.T) {
	l, target := listen(t, member(t, 0))
	target.Address.IPs, target.Host = nil, "127.0.0.1"
	converse(t, member(t, 1), l, target, "by the name it was started with")
}

func TestListenersKeepToThePortRange(t *testing.T) {
	l, _ := listen(t, member(t, 0))
	port := l.Address().Port
	confined := member(t, 1, "ports", fmt.Sprint(port))
	_, err := confined.Listen(true)
	expectError(t, err, fmt.Sprintf("none of the ports %d-%d is free", port, port))

	wide, _ := listen(t, member(t, 1, "ports", "20000-20999"))
	if port := wide.Address().Port; port < 20000 || port > 20999 {
		t.Errorf("listening on port %d", port)
	}
	if at := wide.sockets[0].Addr(); len(wide.sockets) != 1 || !ipOf(at).IsLoopback() {
		t.Errorf("a loopback listener is bound to %v", at)
	}
}

func TestEveryChosenAddressIsListenedOn(t *testing.T) {
	config := member(t, 0, "interfaces", "127.0.0.0/8, ::1")
	l, err := config.Listen(false)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	for _, ip := range l.Address().IPs {
		converse(t, member(t, 1), l, Target{Peer: config.Self, Address: Address{l.Address().Port, []IP{ip}}}, ip.String())
	}
	converse(t, member(t, 1), l, Target{Peer: config.Self, Address: l.Address()}, "all at once")
}

func TestInterfacesAreChosenByNamePatternAndSubnet(t *testing.T) {
	var ips []localIP
	for _, line := range []string{"1 lo 127.0.0.1/8", "2 eth0 10.0.0.5/24", "2 eth0 fd00::5/64", "3 docker0 172.17.0.1/16"} {
		words := strings.Fields(line)
		subnet := netip.MustParsePrefix(words[2])
		ips = append(ips, localIP{IP{subnet.Addr(), uint16(line[0] - '0')}, subnet, words[1]})
	}
	for rules, want := range map[string]string{
		"":                   "[10.0.0.5 172.17.0.1 fd00::5]",
		"eth0":               "[10.0.0.5 fd00::5]",
		" eth* , ^fd00::/8,": "[10.0.0.5]",
		"^docker*":           "[10.0.0.5 fd00::5]",
		"172.17.0.1":         "[172.17.0.1]",
		"lo":                 "[127.0.0.1]",
	} {
		got, err := choose(ips, settings.Interfaces.Get(member(t, 0, "interfaces", rules).Settings))
		if err != nil || fmt.Sprint(got) != want {
			t.Errorf("%q chooses %v, %v; want %s", rules, got, err, want)
		}
	}
	_, err := choose(ips, settings.Interfaces.Get(member(t, 0, "interfaces", "ib0").Settings))
	expectError(t, err, "setting interfaces", "eth0 10.0.0.5/24")
}

func TestMalformedNetworkSettingsAreRefused(t *testing.T) {
	for name, texts := range map[string][]string{
		"ports":      {"0", "9-8", "1-65536", "http", "-5", "1-2-3"},
		"interfaces": {"eth[", "10.0.0.0/33", "^"},
		"advertise":  {"node7", "0.0.0.0"},
	} {
		for _, text := range texts {
			_, err := settings.Parse(map[string]string{name: text})
			expectError(t, err, name, text)
		}
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("4711,10.0.0.1+2,fd00::1+2")
	f.Add("1,::ffff:1.2.3.4+0")
	f.Fuzz(func(t *testing.T, text string) {
		address, err := ParseAddress(text)
		if err != nil {
			return
		}
		again, err := ParseAddress(address.String())
		if err != nil || !reflect.DeepEqual(again, address) {
			t.Errorf("%q became %v, then %v, %v", text, address, again, err)
		}
	})
}

// script is a connection whose other end says fixed bytes.
type script struct {
	net.Conn
	says io.Reader
}

func (s script) Read(p []byte) (int, error)  { return s.says.Read(p) }
func (s script) Write(p []byte) (int, error) { return len(p), nil }

func FuzzHandshake(f *testing.F) {
	config, peer := member(f, 0), member(f, 1)
	f.Add(append(peer.hello().encode(), make([]byte, 33)...))
	f.Add([]byte("navette\n"))
	f.Fuzz(func(t *testing.T, says []byte) {
		for _, part := range []func(*Conn) error{config.answer, config.introduce} {
			if part(&Conn{Conn: script{says: bytes.NewReader(says)}, Peer: peer.Self}) == nil {
				t.Error("the handshake passed without the secret")
			}
		}
	})
}
