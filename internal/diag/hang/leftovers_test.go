package hang

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestAnOrphanNamesItsCollectiveAndRoot(t *testing.T) {
	o := Orphan{Source: 2, Tag: 7<<KindBits | slices.Index(Collectives[:], "Bcast"), Root: 2, Rooted: true}
	if got := o.AtEnd(4).Error(); !strings.Contains(got, "world rank 4 has never received what rank 2 of the communicator sent it in collective 7, Bcast with root 2;") {
		t.Error(got)
	}
}

func TestUnwaitedRequestsAreCountedBeyondTheFirstFewButStillGetTheirAdvice(t *testing.T) {
	failed := slices.Repeat([]Unwaited{{Rank: 1, Call: Call{Name: "Isend"}, Err: errors.New("boom")}}, ShownUnwaited+1)
	if got := UnwaitedError(failed).Error(); strings.Count(got, "rank 1: Isend has failed: boom") != ShownUnwaited || !strings.HasSuffix(got, "and 1 more") {
		t.Error(got)
	}
	if got := UnwaitedError(append(failed, Unwaited{})).Error(); !strings.Contains(got, "and 2 more\n  A receive stays in flight") {
		t.Error(got)
	}
}
