package check

import (
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
)

// offline returns a checker without a process, and its findings.
func offline() (*Checker, *[]string) {
	var findings []string
	return &Checker{
		report:   func(finding string) { findings = append(findings, finding) },
		reported: map[findingKey]bool{}, statements: map[pairing]waiting{}, excused: map[engine.Context]bool{},
	}, &findings
}

func reduceOn(rank int) Statement {
	return Statement{Side: Side{Rank: rank, Name: "Reduce", Place: "a.go:1"}, Kind: "Reduce", Op: "Sum"}
}

var firstCall = pairing{Collective: Collective{Sequence: 1}}

func TestEachDisagreementIsNamed(t *testing.T) {
	for want, change := range map[string]func(*Statement){
		"":                             func(*Statement) {},
		"which collective comes next":  func(s *Statement) { s.Kind, s.Root = "Bcast", 1 },
		"the root of a collective":     func(s *Statement) { s.Root = 1 },
		"the operator of a collective": func(s *Statement) { s.Op = "Max" },
		"has 3 int32":                  func(s *Statement) { s.Content = contentOf[int32](t, 3) },
		"the types of a collective":    func(s *Statement) { s.Content = contentOf[float32](t, 2) },
		"has one list of counts":       func(s *Statement) { s.Counts = 1 },
	} {
		c, findings := offline()
		a, b := reduceOn(0), reduceOn(1)
		a.Content, b.Content = contentOf[int32](t, 2), contentOf[int32](t, 2)
		change(&b)
		c.match(firstCall, waiting{a, true})
		c.match(firstCall, waiting{b, false})
		if got := strings.Join(*findings, ""); !strings.Contains(got, want) || (got == "") != (want == "") || len(c.statements) > 0 {
			t.Errorf("want %q, got %q with %d statements left", want, got, len(c.statements))
		}
	}
}

func TestAFindingIsReportedOnceWhicheverSideComesFirst(t *testing.T) {
	c, findings := offline()
	a, b := reduceOn(0), reduceOn(1)
	b.Root, b.Place, b.There = 1, "b.go:2", `rank 0 of communicator "rows"`
	for _, s := range []Statement{b, a, a, b} {
		c.match(firstCall, waiting{Statement: s})
	}
	const want = `check: ranks disagree on the root of a collective
  rank 0, in Reduce at a.go:1, names root 0
  rank 0 of communicator "rows" (world rank 1), in Reduce at b.go:2, names root 1`
	if got := strings.Join(*findings, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestRanksMayDifferAfterAFailure(t *testing.T) {
	c, findings := offline()
	b := reduceOn(1)
	b.Kind, b.Troubled = "Bcast", true
	c.match(firstCall, waiting{reduceOn(0), false})
	c.read(placement.Process{}, encode(message{firstCall, b}))
	if len(*findings) > 0 || len(c.statements) > 0 {
		t.Errorf("found %q, with %d statements left", *findings, len(c.statements))
	}
}
