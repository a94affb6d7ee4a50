package pmi

import (
	"errors"
	"net"
	"strings"
	"testing"
)

func TestAClientOfServeAloneIsAJobOfOneRank(t *testing.T) {
	ours, theirs := net.Pipe()
	go ServeAlone(theirs, theirs)
	c, ctx := newClient(ours), t.Context()
	defer c.Close()
	if err := errors.Join(c.identify(ctx, 7), c.greet(ctx), c.Put(ctx, "key", []byte("value")), c.Barrier(ctx)); err != nil || c.Rank != 0 || c.Size != 1 {
		t.Fatalf("rank %d of %d: %v", c.Rank, c.Size, err)
	}
	if value, err := c.Get(ctx, 0, "key"); err != nil || string(value) != "value" {
		t.Errorf("got %q: %v", value, err)
	}
	if _, err := c.Get(ctx, 0, "other"); !errors.Is(err, ErrRefused) {
		t.Errorf("an unknown key gave %v", err)
	}
	if err := c.Finalize(ctx); err != nil {
		t.Error(err)
	}
}

func FuzzServeAlone(f *testing.F) {
	f.Add("cmd=initack pmiid=1\ncmd=put key=a value=b\ncmd=get key=a\ncmd=\n")
	f.Fuzz(func(t *testing.T, requests string) {
		var replies strings.Builder
		ServeAlone(strings.NewReader(requests), &replies)
		for line := range strings.Lines(replies.String()) {
			if !strings.HasPrefix(line, "cmd=") {
				t.Errorf("the reply %q", line)
			}
		}
	})
}
