package modelfile

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

func sample(t testing.TB, replacements ...string) string {
	text, err := os.ReadFile("testdata/version1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(replacements...).Replace(string(text))
}

func TestVersion1IsReadHoweverItIsSaved(t *testing.T) {
	want := machine.Description{
		Version: 1, Name: "mine", Cores: 2, SendOverhead: 1500e3, ReceiveOverhead: 200e3, EagerLimit: 8192, PacketPayload: 4096,
		Memory: machine.Wire{Bandwidth: 1e9}, Injection: machine.Wire{Latency: 1e9, Bandwidth: 1 << 30},
		Link: machine.Wire{Latency: 67e3, Bandwidth: 425e6}, Torus: &machine.Torus{Shape: []int{4, 2}},
	}
	for _, text := range []string{sample(t), "\ufeff" + sample(t, "\n", "\r\n"), sample(t, "1.5us", " 1.5 µs", "8Gb/s", "8 Gbps")} {
		if got, err := Parse("dir/mine.toml", strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v from:\n%s", got, err, text)
		}
	}
}

func TestABadFileIsRefusedWithItsLineAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"version = 1", "version = 2\nfuture = 1", "m:1: version is 2"},
		{"cores = 2", "core = 2", "m:4: node.core is unknown; the choices there are cores,"},
		{"cores = 2", "cores = 0", "m:4: node.cores is 0"},
		{"cores = 2", "", "m:3: node.cores is missing"},
		{"cores = 2", "cores 2", "m:4: "},
		{`"67ns"`, "67", "m:15: link.latency is 67, but must be a time with its unit"},
		{"1.5us", "1,5us", `m:5: node.send-overhead is "1,5us"`},
		{"425MB/s", "425mb/s", "m:16: link.bandwidth is"},
		{"425MB/s", "0MB/s", "m:16: link.bandwidth must be from"},
		{"[4, 2]", "[4, 0]", "m:19: torus.shape has a number below 1"},
		{"[4, 2]", "[65536, 65536, 65536, 65536]", "m:19: torus.shape makes a machine of over"},
		{"[4, 2]", "[4, 2]\npartitions = [[5, 1]]", "m:20: torus.partitions has [5 1]"},
		{"[4, 2]", "[4, 2]\n[fat-tree]\ndown = [2]", "exactly one of the tables"},
		{"[4, 2]", "[4, 2]\n[sites]\nnodes = [8, 9]\nlatency = '1ms'\nbandwidth = '1Gb/s'", "m:21: sites.nodes must have numbers from 1 to 8"},
		{"[injection]", "[injection]\nburst = 1000", "m:10: injection.burst-bandwidth goes with burst"},
		{"[node]", strings.Repeat("#\n", maxBytes), "at most 64 KiB"},
	} {
		if _, err := Parse("m", strings.NewReader(sample(t, c[0], c[1]))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range Presets() {
		text, _ := presets.ReadFile("presets/" + name + ".toml")
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse("m", strings.NewReader(text))
		if err != nil {
			return
		}
		m, err := machine.New(d, "", 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range m.Route(nil, m.Nodes()-1, 0) {
			if link < 0 || int(link) >= m.Links() {
				t.Errorf("a route has link %d of %d", link, m.Links())
			}
		}
	})
}

func TestAWrittenFileReadsBackTheSame(t *testing.T) {
	coupled := machine.Flat(`a "name"`, 3, 4)
	coupled.Hosts, coupled.CoreBandwidth, coupled.InjectionSendOverhead, coupled.EagerLimit = []string{"n1", "n2"}, 12.5e9, 2500e3, 0
	coupled.Sites = &machine.Sites{Nodes: []int{3, 2}, Link: machine.Wire{Latency: 25e9, Bandwidth: 125e6, Burst: 1 << 18, BurstBandwidth: 2e9}}
	all := []machine.Description{coupled}
	for _, name := range Presets() {
		d, _ := Load(name)
		all = append(all, d)
	}
	for _, want := range all {
		text := Format(want)
		if got, err := Parse("m", strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v from:\n%s", got, err, text)
		}
	}
}
