package cmdline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch"
)

func withMoreFiles(t *testing.T, texts map[string]string) {
	withFiles(t)
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
}

// expectEach compares what show says of each program of each line, joined by bars.
func expectEach(t *testing.T, show func(launch.Program) string, lines map[string]string) {
	t.Helper()
	for line, want := range lines {
		var got []string
		for _, program := range mustParse(t, line).Programs {
			got = append(got, show(program))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func variablesOf(p launch.Program) string { return strings.Join(p.Env, " ") }

func TestEachProgramHasItsOwnVariables(t *testing.T) {
	withMoreFiles(t, map[string]string{"three": "-n 1 -x A=a p\n-n 1 -x A=b -env C c q\n-n 1 r\n"})
	expectEach(t, variablesOf, map[string]string{
		"-n 1 -x A=a p : -n 2 -x A=b p":                                   "A=a|A=b",
		"-n 1 -x A=a -x B=1 p : -n 1 -x A=b q : -n 1 r":                   "A=a B=1|B=1 A=b|A=a B=1",
		"-n 1 p : -n 1 -x A=b q":                                          "|A=b",
		"A=own -n 1 -x A=a p : -n 1 -x A q":                               "A=a|A=own",
		"-n 1 -env A a p : -n 1 -genv B b q":                              "B=b A=a|B=b",
		"A=1 --prepend-env A[,] 0 --append-env A 2 --append-env B[:] 3 p": "A=0,1:2 B=3",
		"-x B=1 --app three":                                              "B=1 A=a|B=1 A=b C=c|A=a B=1",
		"A=1 B=2 -n 1 p : -n 1 --unset-env A q":                           "A=1 B=2|B=2",
		"-mca mca_base_env_list A=1;B=2 p":                                "A=1 B=2",
		"-n 1 -iface a p : -n 1 -iface b q : -n 1 r":                      "NAVETTE_INTERFACES=a|NAVETTE_INTERFACES=b|NAVETTE_INTERFACES=a",
		"-n 1 p : -n 1 --encrypt q":                                       "NAVETTE_ENCRYPT=true|NAVETTE_ENCRYPT=true",
		"-n 1 -arch x p : -n 1 --initial-errhandler RETURN q":             "NAVETTE_INFO_ARCH=x NAVETTE_INFO_MPI_INITIAL_ERRHANDLER=mpi_errors_return|NAVETTE_INFO_MPI_INITIAL_ERRHANDLER=mpi_errors_return",
		"NAVETTE_INFO_SOFT=9 -n 3 -soft 1:2 p : -n 1 q":                   "NAVETTE_INFO_MAXPROCS=3 NAVETTE_INFO_SOFT=1:2|",
		"CUDA_VISIBLE_DEVICES=1 p":                                        "CUDA_VISIBLE_DEVICES=1",
		"SLURM_NODELIST=n SLINGSHOT_VNIS=3 ZE_AFFINITY_MASK=1 p":          "",
	})
}

func TestEachProgramHasItsOwnDirectoryAndBinding(t *testing.T) {
	withMoreFiles(t, map[string]string{"two": "-n 1 p\n-n 1 -wdir /b q\n"})
	here, _ := os.Getwd()
	expectEach(t, func(p launch.Program) string {
		return fmt.Sprint(map[bool]string{true: ".", false: filepath.Base(p.Dir)}[p.Dir == here], p.Search)
	}, map[string]string{
		"-n 1 -wdir /a -path x p : -n 1 q":            "a[x]|.[]",
		"-wdir /a --app two":                          "a[]|b[]",
		"NAVETTE_RUN_WDIR=/a -n 1 p : -n 1 q":         "a[]|a[]",
		"-gwdir /a -n 1 p : -n 1 -wdir /b q : -n 1 r": "a[]|b[]|a[]",
	})
	expectEach(t, func(p launch.Program) string { return fmt.Sprint(p.Binding.To, p.Binding.Width, p.Binding.CPUs) }, map[string]string{
		"-n 1 --bind-to core p : -n 1 --bind-to none q : -n 1 r":        "core1 []|none1 []|core1 []",
		"-n 1 p : -n 1 --bind-to numa q":                                "numa1 []|numa1 []",
		"-n 1 --map-by slot:pe=2 p : -n 1 --map-by slot:pe=4 q":         "core2 []|core4 []",
		"-n 1 --cpu-set 0 p : -n 1 --cpu-set 1 q":                       "0 [0]|0 [1]",
		"HYDRA_BINDING=numa -n 1 p : -n 1 --cpus-per-rank 2 --bynode q": "numa2 []|numa2 []",
	})
}

func TestBindingInThePeersWords(t *testing.T) {
	withMoreFiles(t, map[string]string{"ranks": "rank 0=a slot=1:0-2\nrank 1=a\n"})
	for line, want := range map[string]control.Binding{
		"p":                                {},
		"-bind-to core:2 p":                {To: "core", Width: 2},
		"--map-by socket --bind-to core p": {To: "core", Width: 1, Spread: "package"},
		"--map-by slot:PE=4 p":             {To: "core", Width: 4},
		"--map-by core:pe=2 --use-hwthread-cpus p":             {To: "hwthread", Width: 2},
		"--bind-to none --map-by slot:PE=4 p":                  {To: "none", Width: 1},
		"--map-by socket --rank-by socket p":                   {To: "package", Width: 1, Order: "package", IfRoom: true},
		"-npersocket 2 --bind-to-core p":                       {To: "core", Width: 1, Spread: "package", Order: "fill"},
		"-bind-to core -map-by core:2 p":                       {To: "core", Width: 1, Spread: "core", Stride: 2},
		"--cpus-per-proc 3 p":                                  {To: "core", Width: 3},
		"--map-by pe-list=3,0-1:ordered p":                     {Lists: []string{"3", "0", "1"}, Logical: "core"},
		"--map-by pe-list=0,1 p":                               {Lists: []string{"0,1"}, Logical: "core"},
		"--cpu-list 1,0 --bind-to cpu-list:ordered p":          {Width: 1, CPUs: []int{0, 1}, Lists: []string{"1", "0"}},
		"-bind-to user:0+2,1 p":                                {Width: 1, Lists: []string{"0,2", "1"}},
		"-bind-to gpu:2 -map-by gpu -membind interleave:0-1 p": {To: "gpu", Width: 2, Memory: "interleave", Nodes: []int{0, 1}},
		"-bind-to pci:0000:3B:00.0 p":                          {To: "pci:0000:3b:00.0", Width: 1},
		"-bind-to rr --display bind p":                         {To: "hwthread", Width: 1, Report: true},
		"--map-by RANKFILE:FILE=ranks:hwtcpus p":               {ByRank: map[int]string{0: "1:0-2"}, Logical: "hwthread"},
		"SLURM_NODELIST=n SLURM_GPUS_PER_TASK=a100:2 p":        {GPUs: 2, Allocated: true},
		"SLURM_NODELIST=n SLURM_NTASKS_PER_GPU=3 p":            {GPUs: 1, TasksPerGPU: 3, Allocated: true},
		"SLURM_NODELIST=n SLURM_GPUS_PER_TASK=2 -g auto p":     {},
	} {
		if diff := cmp.Diff(want, mustParse(t, line).Programs[0].Binding); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}

func TestHostsInThePeersWords(t *testing.T) {
	withMoreFiles(t, map[string]string{
		"ranks":    "\ufeff# by hand\r\nrank 1=b slot=0\r\n\r\nRANK 0 = c.x  slots = 1-2 # first\r\nrank 2=b\r\n",
		"relative": "rank 0=+n1\nrank 1=+n0\nrank 2=c\n",
		"order":    "b\na\nb\n",
	})
	expectHosts(t, map[string]string{
		"--rankfile ranks p":                                "c.xbb",
		"-rf ranks -n 1 p : q":                              "c.xbb",
		"-H a,b,c.far --map-by rankfile:file=relative p":    "bac.far",
		"-f order --map-by seq p":                           "bab",
		"--map-by seq:file=order -n 1 p : -n 3 q":           "babb",
		"-H a,b -rankmap 1,1,0 -n 3 p":                      "bba",
		"-H a,b:2 -order-nodes descending p":                "bba",
		"-H a,b -perhost 2 p":                               "aabb",
		"-f slots --bynode -n 3 p":                          "aba",
		"-f slots --bynode -n 2 p : --byslot -n 2 q":        "abab",
		"-H a:4,b:4 --byslot -n 2 p : --map-by node -n 2 q": "aaab",
		"-f slots -n 7 -soft 1:9:2,4 p":                     "aabbaab",
		"-f slots -n 7 -soft 1:9:2 --nooversubscribe p":     "aab",
		"'LSB_MCPU_HOSTS=a 1 b 2' p":                        "abb",
		"PBS_NODEFILE=order -n 4 p":                         "bbab",
		"PBS_NODEFILE=absent -H c p":                        "c",
		"PBS_NODEFILE=order SLURM_NODELIST=s p":             "s",
		"PBS_NODEFILE=order SLURM_NODELIST=s -rmk pbs p":    "bba",
	})
}

func TestLinesWrittenForThePeersAreAccepted(t *testing.T) {
	for _, flags := range []string{
		"--display map,bind", "--runtime-options timeout=0:20,report-state,show-prog=no", "--enable-mpirun-prefix-by-default", "--noprefix",
		"--memory-alloc-kinds system", "-print-rank-map", "-disable-hostname-propagation", "-demux poll", "-topolib hwloc", "-enable-x",
		"--output TAG,time", "--bind-to core:overload-allowed,if-supported", "--bind-to :overload", "--map-by :oversubscribe", "-bind-to l2dcache",
		"--gomca pml ob1", "--mapby ppr:1:numa:pe=1", "-usize SYSTEM",
	} {
		mustParse(t, flags+" -n 2 p")
	}
	if job := mustParse(t, "--runtime-options TIMEOUT=1:0:20 p"); job.Timeout.Seconds() != 3620 {
		t.Errorf("the limit is %v", job.Timeout)
	}
}

func TestMistakesInThePeersWordsAreNamed(t *testing.T) {
	withMoreFiles(t, map[string]string{
		"gap": "rank 0=a\nrank 2=a\n", "twice": "rank 0=a\nrank 0=b\n", "slot": "\nrank 0=a slot=x\n", "far": "rank 0=+n2\n", "option": "rank 0=-oProxy\n",
	})
	for line, want := range map[string]string{
		"-rf gap p":                       "gap does not place rank 1",
		"-rf twice p":                     "twice:2: rank 0 is already placed by line 1",
		"-rf slot p":                      `slot:2: "x" is not a list of cores`,
		"-rf far -H a,b p":                "far:1: there is no host +n2",
		"-rf option p":                    "not a host name",
		"-rf gap -H b -n 1 p":             "a is not one of the job's hosts",
		"-rf slots p":                     "slots:1: ",
		"--map-by rankfile p":             "needs :file=",
		"--bind-to cpu-list:ordered p":    "ordered needs processors",
		"-bind-to user:0,x p":             "not a list such as user:",
		"--initial-errhandler ignore p":   "not one of mpi_errors_are_fatal",
		"-n 2 -soft 3:4 p":                "allows no number",
		"--runtime-options autorestart p": `"autorestart" is not one of`,
		"--output file= p":                "empty",
		"-n 1 --eager-limit 1 p : -n 1 --eager-limit 2 q": "holds for the whole job",
		"'LSB_MCPU_HOSTS=a 1 b' p":                        `LSB_MCPU_HOSTS: "b" has no count`,
	} {
		if _, err := parseLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestOtherSitesGetOnlyPortableAndNamedVariables(t *testing.T) {
	withMoreFiles(t, map[string]string{"sites": `site = [{name = "here", hosts = ["localhost"]}, {name = "far", hosts = ["n1"]}, {name = "behind", login = "front", hosts = ["localhost"]}]`})
	expectEach(t, variablesOf, map[string]string{
		"AWS_SECRET_ACCESS_KEY=s OMP_NUM_THREADS=2 --sites sites -n 3 p": "AWS_SECRET_ACCESS_KEY=s OMP_NUM_THREADS=2|OMP_NUM_THREADS=2|OMP_NUM_THREADS=2",
		"A=1 B=2 NAVETTE_SPIN=1ms --sites sites -x B p":                  "A=1 NAVETTE_SPIN=1ms B=2|NAVETTE_SPIN=1ms B=2|NAVETTE_SPIN=1ms B=2",
		"A=1 --sites sites -genvall p":                                   "A=1|A=1|A=1",
	})
}

func TestAllocationsWholeNameForThisHostIsThisHost(t *testing.T) {
	own, _ := os.Hostname()
	withMoreFiles(t, map[string]string{"nodes": own + ".cluster.example\n"})
	if hosts := mustParse(t, "PBS_NODEFILE=nodes p").Placement.Hosts; !launch.IsLocal(hosts[0]) {
		t.Errorf("%+v would be reached from outside", hosts)
	}
}
