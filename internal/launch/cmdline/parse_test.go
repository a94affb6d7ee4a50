package cmdline

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/launch"
)

// parseLine takes variables before the flags, as a shell does.
func parseLine(line string) (Command, error) {
	words, err := splitWords(line)
	if err != nil {
		return Command{}, err
	}
	flags := max(0, slices.IndexFunc(words, func(w string) bool { return w[0] == '-' || !strings.Contains(w, "=") }))
	return Parse(words[flags:], words[:flags])
}

func mustParse(t *testing.T, line string) *launch.Job {
	t.Helper()
	command, err := parseLine(line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return command.Job
}

func withFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"slots":    "a slots=2\nb:2\n",
		"bare":     "a\nb\n",
		"bounded":  "a slots=1 max_slots=2\nb slots=1 max_slots=3\n",
		"apps":     "\ufeff# programs\r\n-n 1 first 'x y'\r\n\r\n\t-np 2 second # rest\r\n",
		"apps16":   "\xff\xfe-\x00n\x00 \x003\x00 \x00p\x00\r\x00\n\x00",
		"bad-apps": "-n 1 p\n-n none q\n",
		"loop":     "--app loop\n",
		"tuning":   "btl_tcp_if_include = ib0\n-x A=1 --mca btl self,tcp\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestHostOfEachProcess(t *testing.T) {
	withFiles(t)
	expectHosts(t, map[string]string{
		"-H a,b:2 p":                                       "abb",
		"--host a,a,b -np 3 p":                             "aab",
		"-hosts a,b -n 4 p":                                "abab",
		"-f bare -n 4 p":                                   "abab",
		"-f bare -ppn 2 p":                                 "aabb",
		"--hostfile=slots -c 6 p":                          "aabbaa",
		"-machinefile slots --n 3 --map-by node p":         "aba",
		"-f slots -n 3 --map-by node --rank-by slot p":     "aab",
		"-f slots --rank-by node p":                        "abab",
		"-f slots --map-by ppr:3:node p":                   "aaabbb",
		"-f slots --cpu-set 0-2 -map-by ppr:1:hwthread p":  "aaabbb",
		"-f slots --pernode p":                             "ab",
		"-f slots -N 1 -n 3 p":                             "aba",
		"-f slots -H b p":                                  "bb",
		"-f bounded -n 5 p":                                "ababb",
		"-f slots -n 1 p : q":                              "aabb",
		"-f slots -n 1 -host b p : -n 2 -host a q":         "baa",
		"-f slots --app apps":                              "aab",
		"-f slots -configfile apps16":                      "aab",
		"-f bare -n 5 -rankmap (vector,(1,1,2),(0,2,1)) p": "bbabb",
		"-H localhost,a --nolocal -n 2 p":                  "aa",
		"-H localhost,a,LOCALHOST p":                       "localhostlocalhosta",
		"HYDRA_HOST_FILE=slots p":                          "aabb",
		"HYDRA_HOST_FILE=absent -H c p":                    "c",
		"OMPI_MCA_orte_default_hostfile=bare p":            "ab",
		"NAVETTE_RUN_HOSTS=c NAVETTE_RUN_N=2 p":            "cc",
		"NAVETTE_RUN_N=2 -H c -n 1 p":                      "c",
	})
}

func expectHosts(t *testing.T, lines map[string]string) {
	t.Helper()
	for line, want := range lines {
		placed, got := mustParse(t, line).Placement, ""
		for _, b := range placed.Blocks {
			got += strings.Repeat(placed.Hosts[b.Host].Name, b.Processes)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestVariablesThatRanksGet(t *testing.T) {
	withFiles(t)
	for line, want := range map[string]string{
		"A=1 HOME=/h PMI_FD=3 NAVETTE_RUN_N=1 NAVETTE_ALONE=1 p":        "A=1",
		"A=1 HOME=/h -x HOME -x B=2=3 p":                                "A=1 HOME=/h B=2=3",
		"A=1 B=2 -genvnone -genv C 3 -genv D=4 -env E 5 p":              "C=3 D=4 E=5",
		"A=1 B=2 -envlist B p":                                          "B=2",
		"A=1 -genvnone -envall p":                                       "A=1",
		"NAVETTE_SPIN=1ms -genvnone p":                                  "NAVETTE_SPIN=1ms",
		"--encrypt --single-copy=false p":                               "NAVETTE_ENCRYPT=true NAVETTE_SINGLE_COPY=false",
		"-iface eth1 p":                                                 "NAVETTE_INTERFACES=eth1",
		"--mca btl_tcp_if_exclude lo,docker0 p":                         "NAVETTE_INTERFACES=^lo,^docker0",
		"-mca btl self,tcp,vader -mca btl ^openib p":                    "",
		"-mca btl ^vader p":                                             "NAVETTE_TRANSPORT=tcp",
		"MPIEXEC_PORT_RANGE=5000:5009 -genvnone p":                      "NAVETTE_PORTS=5000:5009",
		"-mca btl_tcp_port_range_v4 10 -mca btl_tcp_port_min_v4 5000 p": "NAVETTE_PORTS=5000-5009",
		"--tune tuning p":                                               "NAVETTE_INTERFACES=ib0 NAVETTE_TRANSPORT=tcp A=1",
	} {
		if got := strings.Join(mustParse(t, line).Programs[0].Env, " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestFlagsAfterTheProgramAreItsOwn(t *testing.T) {
	job := mustParse(t, `MPIEXEC_TIMEOUT=90 -n 1 p -n 2 --help \: x`)
	if got := fmt.Sprint(job.Programs[0].Args, job.Timeout); got != fmt.Sprint("[-n 2 --help : x] ", 90*time.Second) {
		t.Errorf("got %s", got)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	withFiles(t)
	for line, want := range map[string]string{
		"-n":                                  "-n needs N",
		"-n ./p":                              `-n: "./p" is not a count`,
		"-n 0 p":                              `"0" is not a count`,
		"-n4 p":                               "did you mean -n 4?",
		"-n 2000000000 p":                     "--ranks-per-process",
		"-n 1 p :":                            "no program",
		"-n 1 p : : q":                        "no program",
		"--eager-limit lots p":                `"lots" is not a size`,
		"NAVETTE_SPIN=long p":                 "NAVETTE_SPIN",
		"--encrypt=maybe p":                   "neither true nor false",
		"--bind-to cpu p":                     `"cpu" is not one of the levels`,
		"--map-by node:fast p":                `"fast" is not PE=N`,
		"--timeout -1 p":                      "neither a number of seconds",
		"-n 2 --stdin 2 p":                    "no rank 2",
		"-f slots -n 5 --nooversubscribe p":   "5 processes do not fit in 4 free slots",
		"-f bounded -n 6 p":                   "max_slots",
		"-f slots -H c p":                     "host c is not in slots",
		"-f slots p : q":                      "no slot is left",
		"-f bare -rankmap (vector,(1,2,1)) p": "but there are 2",
		"--nolocal p":                         "leaves no host",
		"--app bad-apps":                      "bad-apps:2: -n",
		"--app loop":                          "cannot name another",
		"--mca pml":                           "needs KEY VALUE",
		`--ssh "ssh 'x" p`:                    "not closed",
	} {
		if _, err := parseLine(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestEverySettingIsAFlagAndNoNameIsUsedTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range sections() {
		for _, f := range s.flags {
			for name := range strings.FieldsSeq(f.names) {
				if seen[name] {
					t.Errorf("%s names two flags", name)
				}
				seen[name] = true
			}
		}
	}
	for _, entry := range settings.All() {
		command, err := Parse([]string{"--" + entry.Name + "=" + entry.Default, "p"}, nil)
		if err != nil || !slices.Contains(command.Job.Programs[0].Env, entry.Variable()+"="+entry.Default) {
			t.Errorf("--%s does not reach the ranks (error %v)", entry.Name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-n 3 -H a:2,b --map-by ppr:2:node:PE=2 -genv A=1 p 'x y' : -np 2 q")
	f.Add("--mca btl ^tcp -rankmap (vector,(0,1,2)) --timeout=1m -output-from 0-1 p")
	f.Add("--map-by pe-list=0,1:ordered -bind-to user:0+1 --rank-by numa:span -soft 1:4:2 --rtos timeout=1:2 --output tag=no,dir=d:nocopy p")
	readsFile := func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		f := findFlag(strings.TrimLeft(name, "-"))
		return f != nil && f.value == "FILE" || strings.Contains(strings.ToLower(word), "file")
	}
	f.Fuzz(func(t *testing.T, line string) {
		words, err := splitWords(line)
		if err != nil || slices.ContainsFunc(words, readsFile) {
			return
		}
		if command, err := Parse(words, nil); err == nil && command.Job != nil {
			if err := command.Job.Describe(&strings.Builder{}); err != nil {
				t.Errorf("%q is accepted, but: %v", line, err)
			}
		}
	})
}
