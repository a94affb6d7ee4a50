package cpus

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/navette-mpi/navette/internal/boot/control"
)

func alike(count int, b control.Binding, variables ...string) (processes []Process) {
	env := map[string]string{}
	for _, pair := range variables {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	for rank := range count {
		processes = append(processes, Process{rank, &b, PinningOf(func(name string) string { return env[name] })})
	}
	return processes
}

func expectPlaces(t *testing.T, processes []Process, want string) {
	t.Helper()
	if got, err := twoPackages().Assign(processes); err != nil || fmt.Sprint(got) != want {
		t.Errorf("%+v, %+v: got %v, %v; want %s", *processes[0].Binding, processes[0].Pinning, got, err, want)
	}
}

func TestFlagsPlaceEachProcess(t *testing.T) {
	type binding = control.Binding
	expectPlaces(t, alike(4, binding{To: "core", Width: 1, Spread: "package", Order: "fill"}), "[0,4 1,5 2,6 3,7]")
	expectPlaces(t, alike(3, binding{To: "core", Width: 1, Order: "package"}), "[0,4 2,6 1,5]")
	expectPlaces(t, alike(3, binding{To: "core", Width: 1, Spread: "core", Stride: 2}), "[0,4 2,6 1,5]")
	expectPlaces(t, alike(3, binding{Lists: []string{"3", "0,2"}}), "[3 0,2 3]")
	expectPlaces(t, alike(2, binding{Lists: []string{"1", "2"}, Logical: "hwthread"}), "[4 1]")
	expectPlaces(t, alike(2, binding{Lists: []string{"1,3"}, Logical: "core", To: "core", Width: 1}), "[1,5 3,7]")
	expectPlaces(t, alike(4, binding{ByRank: map[int]string{0: "1:*", 1: "0:1;1:0", 3: "0-1"}, Logical: "core"}), "[2-3,6-7 1-2,5-6  0-1,4-5]")
	expectPlaces(t, append(alike(1, binding{To: "core", Width: 1}), alike(1, binding{To: "core", Width: 2})...), "[0,4 1-2,5-6]")
	expectPlaces(t, append(alike(1, binding{CPUs: []int{1}}), alike(1, binding{CPUs: []int{2}})...), "[1 2]")
	expectPlaces(t, alike(9, binding{To: "core", Width: 1, IfRoom: true}), "[        ]")
}

func TestProcessesThatOpenMPPinsGetSharesOfTheirOwn(t *testing.T) {
	if !canBind {
		t.Skip("only Linux binds processes")
	}
	const halves, free = "[0-1,4-5 2-3,6-7]", "[ ]"
	for variables, want := range map[string]string{
		"OMP_PROC_BIND=true":                     halves,
		"OMP_PROC_BIND=SPREAD,close":             halves,
		"OMP_PLACES=cores(2)":                    halves,
		"KMP_AFFINITY=granularity=fine,compact":  halves,
		"KMP_HW_SUBSET=2c":                       halves,
		"GOMP_CPU_AFFINITY=1 2-7:5":              "[1 2,7]",
		"OMP_PLACES={0:2}:2:2":                   "[0-1 2-3]",
		"OMP_PLACES={3},{0:3,!1}":                "[0 2-3]",
		"KMP_AFFINITY=proclist=[2,{3}],explicit": "[2 3]",
		"GOMP_CPU_AFFINITY=99":                   halves,
		"OMP_NUM_THREADS=4":                      free,
		"KMP_AFFINITY=verbose,none":              free,
		"OMP_PROC_BIND=FALSE;OMP_PLACES=cores":   free,
	} {
		expectPlaces(t, alike(2, control.Binding{}, strings.Split(variables, ";")...), want)
	}
	expectPlaces(t, alike(1, control.Binding{}, "OMP_PROC_BIND=true"), "[]")
	expectPlaces(t, alike(2, control.Binding{To: "none"}, "OMP_PROC_BIND=true"), free)
	expectPlaces(t, append(alike(1, control.Binding{}, "OMP_PLACES={3}"), alike(1, control.Binding{}, "OMP_PLACES={0}")...), "[3 0]")
}

func TestSharesAreEvenAndOverlapOnlyWhenThreadsAreShort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		host := twoPackages()
		host.Allowed = host.Allowed.filter(func(cpu int) bool { return cpu == 5 || random.IntN(3) > 0 })
		count, users := 1+random.IntN(20), map[int]int{}
		for _, share := range host.shares(count) {
			if len(share) == 0 {
				t.Fatalf("one of %d gets none of %v", count, host.Allowed)
			}
			for _, cpu := range share {
				users[cpu]++
			}
		}
		for _, cpu := range host.Allowed {
			if users[cpu] == 0 || users[cpu] > (count-1)/len(host.Allowed)+1 {
				t.Fatalf("%d of %d share processor %d of %v", users[cpu], count, cpu, host.Allowed)
			}
		}
	}
}

func FuzzListsOfProcessors(f *testing.F) {
	for _, seed := range []string{"{0:4}:2:-8,!3", "0 3 4-15:0", "1:*;0:1-2", "proclist=[0-9],explicit", "{0:60000}:60000"} {
		f.Add(seed)
	}
	cores := twoPackages().numbering("core")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"} {
			if _, err := twoPackages().Assign(alike(3, control.Binding{}, name+"="+text)); err != nil {
				t.Errorf("%s=%q: %v", name, text, err)
			}
		}
		if set, err := cores.resolve(text); err == nil && (len(set) == 0 || CheckSlots(text) != nil) {
			t.Errorf("%q gave %v, but checks as %v", text, set, CheckSlots(text))
		}
	})
}

func TestProcessesAreBoundNearDevicesInTurn(t *testing.T) {
	files := fstest.MapFS{}
	for dir, values := range map[string][3]string{
		"bus/pci/devices/0000:01:00.0":   {"0x030000", "0x1a03", "0"},
		"bus/pci/devices/0000:3b:00.0":   {"0x030200", "0x10de", "2-3,9"},
		"bus/pci/devices/0000:af:00.0":   {"0x038000", "0x1002", "0-1"},
		"class/infiniband/mlx5_0/device": {"0x020700", "0x15b3", "4-7"},
	} {
		for i, name := range []string{"class", "vendor", "local_cpulist"} {
			files[dir+"/"+name] = &fstest.MapFile{Data: []byte(values[i] + "\n")}
		}
	}
	host := twoPackages()
	host.Devices = files
	for name, want := range map[string]string{
		"gpu": "[2-3 0-1 2-3] <nil>", "gpu1": "[0-1 0-1 0-1] <nil>", "ib": "[4-7 4-7 4-7] <nil>", "pci:01:00.0": "[0 0 0] <nil>",
		"gpu2": "[] there is no device gpu2 to bind to",
	} {
		if got := fmt.Sprint(host.Assign(alike(3, control.Binding{To: name, Width: 1}))); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestListsOfPlacesAreCutToAProcessesShare(t *testing.T) {
	for given, want := range map[string]string{
		"GOMP_CPU_AFFINITY=5 0-4:2 3": "GOMP_CPU_AFFINITY=5,2,3",
		"OMP_PLACES={0:2}:3:2":        "OMP_PLACES={2,3},{5}",
		"OMP_PLACES=cores(2)":         "OMP_PLACES=cores(2)",
		"OMP_PLACES={9}":              "OMP_PLACES={9}",
		"OTHER=0-3":                   "OTHER=0-3",
	} {
		if got := (Set{2, 3, 5}).Narrow(given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
