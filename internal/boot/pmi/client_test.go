package pmi

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/boot/pmi/pmitest"
)

func connect(t *testing.T, getenv func(string) string) *Client {
	t.Helper()
	c, err := Connect(t.Context(), getenv)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestAnyBytesCrossTheBarrier(t *testing.T) {
	sizes := []int{0, 1, 383, 384, 385, 768, 5000, MaxValue}
	value := func(rank int) []byte {
		b := make([]byte, sizes[rank])
		_, _ = rand.NewChaCha8([32]byte{byte(rank)}).Read(b)
		return b
	}
	server := pmitest.Start(t, len(sizes), "")
	var all sync.WaitGroup
	for rank := range sizes {
		c := connect(t, server.Getenv(rank))
		if c.Rank != rank || c.Size != len(sizes) {
			t.Fatalf("rank %d is %d of %d", rank, c.Rank, c.Size)
		}
		all.Go(func() {
			if err := errors.Join(c.Put(t.Context(), fmt.Sprint("k", rank), value(rank)), c.Barrier(t.Context())); err != nil {
				t.Error(err)
			}
			for peer := range sizes {
				all.Go(func() { // the server objects if these overlap
					if got, err := c.Get(t.Context(), peer, fmt.Sprint("k", peer)); err != nil || !bytes.Equal(got, value(peer)) {
						t.Errorf("rank %d read %d bytes of rank %d: %v", rank, len(got), peer, err)
					}
				})
			}
		})
	}
	all.Wait()
}

func TestMissingKeyIsRefusedAndTheConnectionLives(t *testing.T) {
	c := connect(t, pmitest.Start(t, 1, "").Getenv(0))
	if _, err := c.Get(t.Context(), 0, "absent"); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "key not found") {
		t.Error(err)
	}
	if err := c.Put(t.Context(), "huge", make([]byte, MaxValue+1)); err == nil {
		t.Error("a value past the limit was taken")
	}
	if err := c.Finalize(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestLateReplyIsNotTakenForTheNext(t *testing.T) {
	ours, theirs := net.Pipe()
	c := newClient(ours)
	defer c.Close()
	impatient, giveUp := context.WithCancel(t.Context())
	gaveUp := make(chan struct{})
	go func() {
		requests := bufio.NewScanner(theirs)
		requests.Scan()
		giveUp()
		<-gaveUp
		fmt.Fprintln(theirs, "cmd=get_result value=first")
		requests.Scan()
		fmt.Fprintln(theirs, "cmd=get_result value=second")
	}()
	if _, err := c.getText(impatient, "a"); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	close(gaveUp)
	if got, err := c.getText(t.Context(), "b"); got != "second" {
		t.Fatal(got, err)
	}
}

// scripted is a server that says its lines whatever it is asked.
type scripted struct{ io.Reader }

func (scripted) Write(p []byte) (int, error) { return len(p), nil }
func (scripted) Close() error                { return nil }

// startUp makes every kind of request.
func startUp(ctx context.Context, replies string) error {
	c := newClient(scripted{strings.NewReader(replies)})
	defer c.Close()
	err := c.identify(ctx, 0)
	if err == nil {
		err = c.greet(ctx)
	}
	if err == nil {
		_, err = c.Get(ctx, 0, "key")
	}
	return err
}

const goodReplies = "cmd=initack\ncmd=set size=2\ncmd=set rank=1\ncmd=set debug=0\n" +
	"pmi_subversion=2  cmd=response_to_init pmi_version=1 rc=0\ncmd=maxes vallen_max=1024 novel=1\n" +
	"cmd=my_kvsname kvsname=k\ncmd=appnum appnum=-1\ncmd=get_result rc=0 msg=success value=LYQ\n"

func TestBadServersGiveErrors(t *testing.T) {
	if err := startUp(t.Context(), goodReplies); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, new, want string }{
		{"rank=1", "rank=2", "rank 2 of 2"},
		{"size=2", "size=two", "not a number"},
		{"pmi_version=1 rc=0", "rc=-1 msg=too old", "rc=-1 too old"},
		{"cmd=maxes", "cmd=other", `"other" in place of maxes`},
		{"vallen_max=1024", "vallen_max=8", "64 are needed"},
		{"cmd=appnum appnum=-1", "HTTP/1.1 400 Bad Request", "malformed"},
		{"kvsname=k", "kvsname=" + strings.Repeat("k", maxLine), "too long"},
		{"value=LYQ", "value=L*", "damaged"},
		{"value=LYQ", "value=", "damaged"},
		{"value=LYQ", "value=MYQ", "lost the launcher"},
	} {
		err := startUp(t.Context(), strings.Replace(goodReplies, c.old, c.new, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40s: got %v, want %q", c.new, err, c.want)
		}
	}
}

// FuzzReplies checks that no server makes the client panic or hang.
func FuzzReplies(f *testing.F) {
	f.Add(goodReplies)
	f.Fuzz(func(t *testing.T, replies string) {
		if err := startUp(t.Context(), replies); err == nil && !strings.Contains(replies, "cmd=get_result") {
			t.Error("a value came from nowhere")
		}
	})
}

func FuzzParseMessage(f *testing.F) {
	for line := range strings.Lines(goodReplies + "cmd=x msg=a b c value=a=b") {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		m, err := parseMessage(line)
		if err != nil {
			return
		}
		var shuffled string
		for key, value := range m {
			shuffled += key + "=" + value + " "
		}
		if again, err := parseMessage(shuffled); err != nil || !maps.Equal(again, m) {
			t.Fatalf("%v read back as %v, %v", m, again, err)
		}
	})
}
