package monitor

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAJobIsListedAndAnswersUntilItStops(t *testing.T) {
	stop := ServeStatus(0xabc, func(all bool) string { return fmt.Sprint("all: ", all) })
	own := Socket{"00000abc", os.Getpid()}
	if found, err := Sockets(); !slices.Contains(found, own) {
		t.Errorf("found %v, %v", found, err)
	}
	for _, all := range []bool{false, true} {
		if text, err := own.Ask(all); text != fmt.Sprint("all: ", all) {
			t.Errorf("asked with %v: %q, %v", all, text, err)
		}
	}
	stop()
	if _, err := own.Ask(false); err == nil || !strings.HasSuffix(err.Error(), "has ended") {
		t.Errorf("after the end: %v", err)
	}
}
