package agent

import (
	"testing"

	"github.com/navette-mpi/navette/internal/boot/control"
)

func TestAValueIsAskedOfTheParentOnce(t *testing.T) {
	asked, answers := 0, ""
	a := newAgent(nil, func(control.Message) { asked++ })
	defer a.Close()
	key, answer := control.Key{Kind: control.ProgramFile, Index: 3}, func(put control.Put) { answers += string(put.Value) }
	a.get(key, answer)
	a.get(key, answer)
	a.put(control.Put{Key: control.Key{Index: 4}, Value: []byte("y")})
	a.put(control.Put{Key: key, Value: []byte("x")})
	a.get(key, answer)
	if asked != 1 || answers != "xxx" {
		t.Errorf("asked %d times, and answered %q", asked, answers)
	}
}
