package control

import (
	"bufio"
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMessagesArriveAsSent(t *testing.T) {
	messages := []Message{
		Beat{},
		Start{Programs: []Program{{Path: "a", Args: []string{"", "\xff\n"}}}, Input: -1},
		Routed{Host: 3, Message: Input{Data: []byte{0}}},
		Put{Key: Key{Kind: ProgramFile, Platform: "linux/arm64"}, Value: make([]byte, 5000)},
	}
	var wire bytes.Buffer
	conn := NewConn(&wire, &wire)
	for _, sent := range messages {
		if err := conn.Send(sent); err != nil {
			t.Fatal(err)
		}
		if got, err := conn.Receive(); err != nil || !cmp.Equal(got, sent) {
			t.Errorf("a %T came back as another %T, error %v", sent, got, err)
		}
	}
}

func TestGreetingChecksTheTokenBeforeTheVersion(t *testing.T) {
	if err := CheckGreeting("navette-control 9.9.9/4 guess\n", "token"); !errors.Is(err, ErrNotInJob) {
		t.Errorf("wrong token: got %v", err)
	}
	err := CheckGreeting("navette-control 9.9.9/4 token\n", "token")
	if mismatch, ok := errors.AsType[*VersionError](err); !ok || mismatch.Theirs != "9.9.9/4" {
		t.Errorf("other version: got %v", err)
	}
}

func TestEndlessGreetingIsRefused(t *testing.T) {
	junk := strings.NewReader(strings.Repeat("x", 1<<20))
	if err := ReadGreeting(bufio.NewReader(junk), "token"); err == nil || junk.Len() < 1<<19 {
		t.Errorf("error %v with %d bytes left unread", err, junk.Len())
	}
}

func FuzzGreeting(f *testing.F) {
	var good strings.Builder
	if err := Greet(&good, "token"); err != nil {
		f.Fatal(err)
	}
	f.Add(good.String())
	f.Add("navette-control  token\n")
	f.Fuzz(func(t *testing.T, text string) {
		err := ReadGreeting(bufio.NewReader(strings.NewReader(text)), "token")
		if (err == nil) != strings.HasPrefix(text, good.String()) {
			t.Errorf("%q: got %v", text, err)
		}
	})
}
