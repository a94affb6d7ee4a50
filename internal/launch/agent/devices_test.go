package agent

import (
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/boot/control"
)

func TestOnlyOneLayerOfDeviceVariablesIsCut(t *testing.T) {
	full := strings.NewReplacer("=", "_VISIBLE_DEVICES=")
	for given, want := range map[string]string{
		"":                          "CUDA=1",
		"CUDA=":                     "",
		"ROCR=4,5":                  "ROCR=5",
		"ROCR=4,5 HIP=0,1":          "HIP=1",
		"ROCR=0,1 CUDA=0,1 HIP=0,1": "CUDA=1 HIP=1",
	} {
		a := &Agent{
			env: strings.Fields(full.Replace(given)), processes: []*process{{}, {}},
			start: &control.Start{Programs: []control.Program{{Binding: control.Binding{GPUs: 1}}}},
		}
		if got := strings.Join(a.devices(a.processes[1]), " "); got != full.Replace(want) {
			t.Errorf("with %q the second process gets %q; want %q", given, got, want)
		}
	}
}
