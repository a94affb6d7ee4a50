package hostfile

import (
	"maps"
	"strings"
	"testing"
)

func TestComponentsOfAHeterogeneousJobAreJoined(t *testing.T) {
	env := map[string]string{
		"SLURM_JOB_NODELIST": "n1", "SLURM_TASKS_PER_NODE": "2",
		"SLURM_JOB_NODELIST_HET_GROUP_0": "n1", "SLURM_TASKS_PER_NODE_HET_GROUP_0": "2",
		"SLURM_JOB_NODELIST_HET_GROUP_1": "g[1-2]", "SLURM_TASKS_PER_NODE_HET_GROUP_1": "3,1",
	}
	a, err := FromBatch(func(name string) string { return env[name] }, "")
	expect(t, a.Hosts, err, []Host{slots("n1", 2), slots("g1", 3), slots("g2", 1)})
	if want := map[string]int{"n1": 0, "g1": 1, "g2": 1}; a.System != "slurm" || !maps.Equal(a.Components, want) {
		t.Errorf("got %+v", a)
	}
}

func FuzzParseRankFile(f *testing.F) {
	for _, seed := range []string{"rank 0=a slot=1:0-2\r\nrank 1 = +n3\n", "rank 0=me@[::1] slots=*", "rank 0=n[1-2]", "a 1 b 2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		hosts, _ := parsePairs(text)
		if entries, err := ParseRankFile("ranks", strings.NewReader(text)); err == nil {
			for _, entry := range entries {
				hosts = append(hosts, entry.Host)
			}
		}
		for _, h := range hosts {
			if strings.HasPrefix(h.Name, "-") || strings.ContainsAny(h.Name+h.User, " \t\n;&|'\"`<>()*[") {
				t.Fatalf("accepted %+v", h)
			}
		}
	})
}
