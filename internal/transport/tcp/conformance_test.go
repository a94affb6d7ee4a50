package tcp

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func factory(t testing.TB, pumped bool, texts map[string]string) transporttest.Factory {
	values, err := settings.Parse(texts)
	if err != nil {
		t.Fatal(err)
	}
	return func(identity transport.Identity) (transport.Transport, error) {
		made, err := New(identity, values)
		if err == nil {
			made.(*Transport).pumped = pumped
		}
		return made, err
	}
}

// eachKind runs test on each kind of socket.
func eachKind(t *testing.T, test func(*testing.T, transporttest.Factory)) {
	for name, made := range map[string]transporttest.Factory{
		"plain":     factory(t, false, nil),
		"encrypted": factory(t, false, map[string]string{"encrypt": "true"}),
		"portable":  factory(t, true, nil),
	} {
		t.Run(name, func(t *testing.T) { test(t, made) })
	}
}

func TestConformance(t *testing.T) { eachKind(t, transporttest.Run) }
