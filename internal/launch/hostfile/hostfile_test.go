package hostfile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/navette-mpi/navette/internal/base/fault"
)

func parseText(text string) ([]Host, error) { return Parse("hosts", strings.NewReader(text)) }

func slots(name string, n int) Host { return Host{Name: name, Slots: n} }

func expect(t *testing.T, got []Host, err error, want []Host) {
	t.Helper()
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func expectRefusal(t *testing.T, input string, err error, want string) {
	t.Helper()
	if !errors.Is(err, fault.Arg) || !strings.Contains(err.Error(), want) {
		t.Errorf("%.80q: got error %v, want one with %q", input, err, want)
	}
}

var goodFiles = map[string]struct {
	text string
	want []Host
}{
	"Open MPI":         {"a slots=4 max_slots=8\nb cpu=2 max-slots=2\n", []Host{{Name: "a", Slots: 4, MaxSlots: 8}, {Name: "b", Slots: 2, MaxSlots: 2}}},
	"Hydra":            {"a:4\nb:2 user=me", []Host{slots("a", 4), {Name: "b", Slots: 2, User: "me"}}},
	"bare names":       {"a\nb\n", []Host{{Name: "a"}, {Name: "b"}}},
	"a line per slot":  {"a\nb\na\nc\nb\na\n", []Host{slots("a", 3), slots("b", 2), slots("c", 1)}},
	"counts add up":    {"a:2\nb\nA slots=3\n", []Host{slots("a", 5), {Name: "b"}}},
	"domains differ":   {"n.east:1\nn.west:2\nn:3\n", []Host{slots("n.east", 1), slots("n.west", 2), slots("n", 3)}},
	"login and port":   {"me@corp@a port=2222\n", []Host{{Name: "a", User: "me@corp", Port: 2222}}},
	"addresses":        {"10.0.0.1:2\n[fd00::1]:3\nfd00::2 slots=4\n[fe80::1%eth0]\nfd00:: slots=5", []Host{slots("10.0.0.1", 2), slots("fd00::1", 3), slots("fd00::2", 4), {Name: "fe80::1%eth0"}, slots("fd00::", 5)}},
	"range":            {"n[08-10] slots=2\n", []Host{slots("n08", 2), slots("n09", 2), slots("n10", 2)}},
	"blanks at signs":  {"a slots = 4\nb : 2\nc: 1\n", []Host{slots("a", 4), slots("b", 2), slots("c", 1)}},
	"count said twice": {"a:4 slots=4\n", []Host{slots("a", 4)}},
}

func TestBothSyntaxesAreRead(t *testing.T) {
	for name, file := range goodFiles {
		t.Run(name, func(t *testing.T) {
			got, err := parseText(file.text)
			expect(t, got, err, file.want)
		})
	}
}

func TestFilesWorkAsPeopleSaveThem(t *testing.T) {
	const clean = "a slots=4\nb:2\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF":             "a slots=4\r\nb:2\r\n",
		"CR":               "a slots=4\rb:2\r",
		"byte-order marks": "\ufeffa slots=4\n\ufeffb:2",
		"UTF-16":           utf16,
		"tabs and blanks":  "\n \ta\t slots=4 \n\n\t\nb:2\t",
		"no-break space":   "a\u00a0slots=4\nb:2",
		"comments":         "# caf\xe9\na slots=4 # big\n  #c:9\nb:2#small",
		"capitals":         "a Slots=4\nb:2",
	} {
		t.Run(name, func(t *testing.T) {
			got, err := parseText(text)
			expect(t, got, err, []Host{slots("a", 4), slots("b", 2)})
		})
	}
}

var badFiles = map[string]string{
	"":                           "hosts: the host file names no host",
	"a\r\n\r\nb slots=x":         `hosts:3: the slot count must be a whole number from 1 to 2147483647, not "x"`,
	"a:0":                        "hosts:1: the slot count",
	"a:-1":                       "hosts:1: the slot count",
	"a:":                         "hosts:1: the slot count",
	"a:99999999999999999999":     "hosts:1: the slot count",
	"a:2147483647\na":            "hosts:2: a has more than",
	"a:2 slots=3":                "given twice, as 2 and 3",
	"a 4":                        "write a count as slots=4 or a:4",
	"a slost=4":                  `unknown word "slost=4"`,
	"a binding=user:0":           "pass --bind-to",
	"a slots=4 max_slots=2":      "more than its max_slots=2",
	"a:2 max_slots=3\na:2":       "hosts:2: a has 4 slots",
	"me@a\nyou@a":                "hosts:2: a was given the user me before",
	"a port=65536":               "the port must be",
	"slots=4":                    "the name comes first",
	":4":                         "the host name is missing",
	"-oProxyCommand":             "is not a host name",
	"-x@a":                       "is not a login name",
	"a;b":                        "is not a host name",
	"fe80::1%a;b":                "more than one colon",
	"n[1-3":                      "closing bracket",
	"n[1-99999999999]":           "up to nine digits",
	"n[3-1]":                     "rising range",
	"n[1-2];":                    "does not expand to host names",
	"n[1-999999999]":             "more than 1048576 hosts",
	"a[1-2000]b[1-2000]c[1-999]": "more than 1048576 hosts",
	strings.Repeat("n", 300):     "up to 253",
}

func TestErrorsGiveFileLineAndCause(t *testing.T) {
	for text, want := range badFiles {
		_, err := parseText(text)
		expectRefusal(t, text, err, want)
	}
}

func TestMissingFileIsNamed(t *testing.T) {
	_, err := ReadFile(filepath.Join(t.TempDir(), "absent"))
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "absent") {
		t.Fatal(err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestEndlessFileIsRefused(t *testing.T) {
	_, err := Parse("zero", endless{})
	expectRefusal(t, "zeros", err, "at most 64 MiB")
}

func TestLists(t *testing.T) {
	for list, want := range map[string][]Host{
		"a,b:2":              {{Name: "a"}, slots("b", 2)},
		"a, a ,b,":           {slots("a", 2), slots("b", 1)},
		"n[9-10,007]:2,m":    {slots("n9", 2), slots("n10", 2), slots("n007", 2), {Name: "m"}},
		"r[1-2]n[1-2].x":     {{Name: "r1n1.x"}, {Name: "r1n2.x"}, {Name: "r2n1.x"}, {Name: "r2n2.x"}},
		"me@[fd00::1]:2,::1": {{Name: "fd00::1", User: "me", Slots: 2}, {Name: "::1"}},
	} {
		got, err := ParseList(list)
		expect(t, got, err, want)
	}
	for list, want := range map[string]string{" ,": "names no host", "a,b:x": `host list "a,b:x": the slot count`, "a,n[1": "closing bracket"} {
		_, err := ParseList(list)
		expectRefusal(t, list, err, want)
	}
}

func TestSlurmAllocations(t *testing.T) {
	from := func(tasks, cpus, step string) ([]Host, error) {
		env := map[string]string{"SLURM_JOB_NODELIST": "n[1-2],m", "SLURM_TASKS_PER_NODE": tasks, "SLURM_JOB_CPUS_PER_NODE": cpus, "SLURM_STEP_NODELIST": step}
		return slurmHosts(func(name string) string { return env[name] })
	}
	got, err := from("2(x2),1", "8(x3)", "")
	expect(t, got, err, []Host{slots("n1", 2), slots("n2", 2), slots("m", 1)})
	got, err = from("1", "8,4(x2)", "n1")
	expect(t, got, err, []Host{slots("n1", 8), slots("n2", 4), slots("m", 4)})
	for tasks, want := range map[string]string{"2(x2)": "2 of the 3 nodes", "2(x4)": "more than the 3 nodes", "two": "whole number"} {
		_, err = from(tasks, "", "")
		expectRefusal(t, tasks, err, want)
	}
	got, err = slurmHosts(func(string) string { return "" })
	expect(t, got, err, nil)
}

func TestSyntaxNeverChangesTheSlots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		var want []Host
		for i, n := range rapid.SliceOfN(rapid.IntRange(2, 5), 1, 6).Draw(t, "slots") {
			name := fmt.Sprint("node.", i)
			want = append(want, slots(name, n))
			end := rapid.SampledFrom([]string{"\n", "\r\n", " # note\n", "\t\n\n"}).Draw(t, "end")
			text.WriteString(rapid.SampledFrom([]string{
				fmt.Sprint(name, ":", n, end),
				fmt.Sprint(name, "\tslots=", n, end),
				fmt.Sprint(name, ":", n-1, end, name, end),
				strings.Repeat(name+end, n),
			}).Draw(t, "lines"))
		}
		if got, err := parseText(text.String()); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gave %+v, %v", text.String(), got, err)
		}
	})
}

// FuzzParse checks that whatever is accepted is safe to pass to ssh, and reads back the same.
func FuzzParse(f *testing.F) {
	for _, file := range goodFiles {
		f.Add(file.text)
	}
	for text := range badFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) ([]Host, error){parseText, ParseList} {
			hosts, err := parse(text)
			if err != nil {
				continue
			}
			var canonical strings.Builder
			for _, h := range hosts {
				if h.Name[0] == '-' || strings.ContainsAny(h.Name+h.User, " \t\n;&|'\"`<>()*") {
					t.Fatalf("accepted %+v", h)
				}
				canonical.WriteString(format(h))
			}
			if again, err := parseText(canonical.String()); err != nil || !slices.Equal(again, hosts) {
				t.Fatalf("%+v read back as %+v, %v", hosts, again, err)
			}
		}
	})
}

func format(h Host) string {
	line := h.Name
	for key, n := range map[string]int{"slots": h.Slots, "max_slots": h.MaxSlots, "port": h.Port} {
		if n > 0 {
			line += fmt.Sprintf(" %s=%d", key, n)
		}
	}
	if h.User != "" {
		line += " user=" + h.User
	}
	return line + "\n"
}
