package agent

import (
	"maps"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
)

func TestResourcesOfEachNodeAreReadWithoutTheirTypes(t *testing.T) {
	got := parseResources(`   JOB_GRES=gpu:a100:5
     Nodes=n[1-2] CPU_IDs=0 Mem=100 GRES=gpu:a100:2(IDX:0,2),gpu:1g.5gb:1(IDX:3),nic(CNT:2)
     Nodes=n3 CPU_IDs=0-1 Mem=200 GRES=gpu:4(IDX:0-3)
     Nodes=n4 CPU_IDs=0-1 Mem=200 GRES=
     Nodes=n5 CPU_IDs=0 Mem=100 GRES=gpu:2080:1(IDX:0)
`)
	if want := (map[string]string{"n1": "gpu:3,nic:2", "n2": "gpu:3,nic:2", "n3": "gpu:4", "n4": "none", "n5": "gpu:1"}); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSrunSeesNeitherOptionsNorAnotherStepsKey(t *testing.T) {
	env, held := batchEnvironment(control.Slurm, []string{"A=1", "SLURM_JOB_ID=7", "SLURM_LABELIO=1", "SLURM_GPUS=8", "SLINGSHOT_VNIS=9", "SLURM_JOB_GPUS=2"})
	if !slices.Equal(env, []string{"A=1", "SLURM_JOB_ID=7"}) || !slices.Equal(held, []string{"SLURM_LABELIO=1", "SLURM_GPUS=8"}) {
		t.Errorf("srun gets %q, and ranks also %q", env, held)
	}
}

func TestASiteIsSentNoOtherSitesProgram(t *testing.T) {
	c := &child{setup: control.Setup{Self: control.Target{Site: "far"}}}
	c.send(control.Start{
		BySite: true, Programs: []control.Program{{Env: []string{"KEY=secret"}}, {Path: "theirs"}},
		Welcome: control.Welcome{Hosts: []placement.Host{{Site: "home"}, {Site: "far"}}, Blocks: []placement.Block{{}, {Host: 1, Site: 1}}},
	})
	if sent := c.backlog[0].(control.Start).Programs; sent[0].Env != nil || sent[1].Path != "theirs" {
		t.Errorf("sent %+v", sent)
	}
}
