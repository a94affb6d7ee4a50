package engine

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

var update = flag.Bool("update", false, "rewrite the outputs in testdata/*.txt")

// A transcript is paragraphs: comments and commands, a line "----", and the frames that
// were delivered and the requests that ended. Every rank is a process, and nothing moves
// but by a command. Options are key=number, or a key alone.
//
//	start RANKS [credit=] [pool=] [window=] [latency-us=] [survive]
//	send NAME FROM TO [tag=] [size=] [count=] [sync]
//	recv NAME AT FROM [tag=] [size=] [count=]     FROM and the tag may be "any"
//	mprobe NAME AT FROM [tag=]                    and later: mrecv NAME AT [size=]
//	cancel NAME
//	deliver [FROM TO]                             what that link holds now, or all until none is left
//	idle RANK                                     it has time to fetch messages
//	kill RANK                                     its frames vanish, and the detector tells the others
//	acknowledge RANK, revoke RANK, agree NAME RANK [flags=]
//
// With count, the names and the tags are numbered on. Commands under "quietly" print nothing.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { runTranscript(t, file) })
	}
}

func runTranscript(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := &script{t: t}
	paragraphs := strings.Split(strings.TrimSpace(string(text)), "\n\n")
	for i, paragraph := range paragraphs {
		commands, want, _ := strings.Cut(paragraph, "\n----")
		s.output.Reset()
		for line := range strings.SplitSeq(commands, "\n") {
			s.run(line)
		}
		if got := s.output.String(); got != want && !*update {
			t.Fatalf("after\n%s\n---- got%s\n---- want%s", commands, got, want)
		}
		paragraphs[i] = commands + "\n----" + s.output.String()
	}
	if *update {
		if err := os.WriteFile(file, []byte(strings.Join(paragraphs, "\n\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

type script struct {
	*manualJob
	t      *testing.T
	output bytes.Buffer
	scopes []*Scope
	open   []*scriptRequest
	claims map[string]*Message
}

type scriptRequest struct {
	Request
	name    string
	rank    *Rank
	outcome func(Status) string
}

func (s *script) printf(format string, args ...any) { fmt.Fprintf(&s.output, "\n"+format, args...) }

// A command is the words of a line.
type command struct {
	*testing.T
	words []string
}

func (c command) number(word string, wildcard int) int {
	n, err := strconv.Atoi(word)
	if word == "any" {
		return wildcard
	} else if err != nil {
		c.Fatalf("%v: %v", c.words, err)
	}
	return n
}

func (c command) rank(i int) int { return c.number(c.words[i], AnySource) }

func (c command) has(key string) bool { return slices.Contains(c.words, key) }

func (c command) option(key string, fallback int) int {
	for _, word := range c.words {
		if value, found := strings.CutPrefix(word, key+"="); found {
			return c.number(value, AnyTag)
		}
	}
	return fallback
}

func (s *script) run(line string) {
	c := command{s.t, strings.Fields(line)}
	switch c.words[0] {
	case "#":
		return
	case "quietly":
		defer s.output.Truncate(s.output.Len())
		s.run(strings.TrimPrefix(line, "quietly"))
	case "start":
		s.start(c)
	case "send", "recv":
		s.transfer(c)
	case "mprobe":
		s.claims[c.words[1]] = new(Message)
		if _, found, err := s.ranks[c.rank(2)].Iprobe(s.describe(c.rank(2), c.rank(3), c.rank(3), c.option("tag", 0), nil), s.claims[c.words[1]]); !found {
			c.Fatalf("%s: no message: %v", line, err)
		}
	case "mrecv":
		data := make([]byte, c.option("size", 8))
		r := s.request(c.words[1], c.rank(2), received(data))
		r.rank.StartRecvMessage(&r.Request, &Transfer{Buffer: datatype.BytesOf(data)}, s.claims[r.name])
	case "cancel":
		r := s.open[slices.IndexFunc(s.open, func(r *scriptRequest) bool { return r.name == c.words[1] })]
		r.rank.process.Cancel(&r.Request)
	case "deliver":
		s.deliver(c)
	case "idle":
		p := s.ranks[c.rank(1)].process
		p.Exclusively(p.prefetch)
	case "kill":
		s.kill(c.rank(1))
	case "acknowledge":
		s.ranks[c.rank(1)].process.Failures(s.scopes[c.rank(1)], len(s.ranks))
	case "revoke":
		if err := s.ranks[c.rank(1)].Revoke(s.scopes[c.rank(1)]); err != nil {
			c.Fatal(err)
		}
	case "agree":
		s.agree(c)
	default:
		c.Fatalf("unknown command: %s", line)
	}
	s.reportEnded()
	if len(s.frames) == 0 && s.inFlight() != 0 {
		c.Fatalf("after %q no frame is on its way, but the processes count %d", line, s.inFlight())
	}
}

func (s *script) start(c command) {
	s.manualJob = newManualJob(s.t, c.rank(1), time.Duration(c.option("latency-us", 1))*time.Microsecond, func(p *Process) {
		p.pool.size, p.pool.setAside = c.option("pool", p.pool.size), 0
		p.pool.free, p.pool.window, p.pool.firstAllowance = p.pool.size, c.option("window", p.pool.window), c.option("credit", p.pool.firstAllowance)
		if c.has("survive") {
			p.config.FailureDetector = silentDetector{}
		}
	})
	s.scopes, s.open, s.claims = nil, nil, map[string]*Message{}
	world := group.World(1, len(s.ranks))
	for range s.ranks {
		s.scopes = append(s.scopes, &Scope{Context: 2, Local: world, Peers: world})
	}
}

func (s *script) request(name string, rank int, outcome func(Status) string) *scriptRequest {
	r := &scriptRequest{name: name, rank: s.ranks[rank], outcome: outcome}
	s.open = append(s.open, r)
	return r
}

func (s *script) describe(rank, peer, source, tag int, data []byte) *Transfer {
	return &Transfer{Buffer: datatype.BytesOf(data), Context: 2, Peer: s.ranks[max(peer, 0)].endpoint, Source: source, Tag: tag, Scope: s.scopes[rank]}
}

// A message repeats the name of its send, so that a receive can tell which it has got.
func payload(name string, size int) []byte { return bytes.Repeat([]byte(name+" "), size)[:size] }

func received(data []byte) func(Status) string {
	return func(s Status) string {
		name, _, _ := strings.Cut(string(data[:s.Bytes]), " ")
		if name = cmp.Or(name, "nothing"); !bytes.Equal(data[:s.Bytes], payload(name, s.Bytes)) {
			name = "garbage"
		}
		return fmt.Sprintf("received %s, source=%d tag=%d size=%d", name, s.Source, s.Tag, s.Bytes)
	}
}

func (s *script) transfer(c command) {
	rank, peer, size, count := c.rank(2), c.rank(3), c.option("size", 8), c.option("count", 1)
	for i := range count {
		name, tag := c.words[1], c.option("tag", 0)+i
		if count > 1 {
			name += strconv.Itoa(tag)
		}
		if c.words[0] == "recv" {
			data := make([]byte, size)
			s.ranks[rank].StartRecv(&s.request(name, rank, received(data)).Request, s.describe(rank, peer, peer, tag, data))
			continue
		}
		send := s.describe(rank, peer, rank, tag, payload(name, size))
		if c.has("sync") {
			send.Mode = Synchronous
		}
		s.ranks[rank].StartSend(&s.request(name, rank, func(Status) string { return "sent" }).Request, send)
	}
}

func (s *script) agree(c command) {
	var outcome string
	r := s.request(c.words[1], c.rank(2), func(Status) string { return outcome })
	r.rank.Agree(&r.Request, s.scopes[c.rank(2)], uint32(c.option("flags", 1)), func(d Decision) error {
		outcome = fmt.Sprintf("agreed, number=%d flags=%d failed=%v", d.Number, d.Flags, ranksIn(d.Failed))
		if d.Err != nil {
			outcome += ", not acknowledged by all"
		}
		return nil
	})
}

func (s *script) deliver(c command) {
	chosen := func(f *frame) bool { return len(c.words) == 1 || f.from == c.rank(1) && f.to == c.rank(2) }
	for i := slices.IndexFunc(s.frames, chosen); i >= 0; i = slices.IndexFunc(s.frames, chosen) {
		s.printf("%v", s.frames[i])
		s.deliverAt(i)
		s.reportEnded()
	}
}

func (s *script) reportEnded() {
	s.open = slices.DeleteFunc(s.open, func(r *scriptRequest) bool {
		if r.op != nil {
			return false
		}
		status, err := r.Result()
		death, died := errors.AsType[*Death](err)
		switch {
		case died:
			s.printf("%s: failed, rank %d is dead", r.name, death.Endpoint.Rank())
		case err != nil:
			s.printf("%s: failed, %v", r.name, err)
		case status.Cancelled:
			s.printf("%s: cancelled", r.name)
		default:
			s.printf("%s: %s", r.name, r.outcome(status))
		}
		return true
	})
}
