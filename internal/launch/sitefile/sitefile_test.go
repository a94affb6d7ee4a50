package sitefile

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/wan/route"
)

func parse(text string) (*File, error) { return Parse("f", strings.NewReader(text)) }

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/v1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestVersionOneHoweverItIsSaved(t *testing.T) {
	front2 := hostfile.Host{Name: "front2", User: "me"}
	want := &File{
		SecretFile: "job.secret", GatherOutput: true,
		Sites: []Site{{
			Name: "lyon", Login: hostfile.Host{Name: "front1", User: "me"},
			Hosts:       []hostfile.Host{{Name: "n01", Slots: 9}, {Name: "n02", Slots: 8}, {Name: "big", User: "me", Slots: 2}},
			Environment: []string{"NAVETTE_TRANSPORT=tcp", "MODEL=océan", "OMP_NUM_THREADS=4"},
		}, {
			Name: "aachen", Ranks: 64, RanksPerProcess: 4, Program: "./ice", Arguments: []string{"-steps", "10"}, Number: 1,
			Directory: "/scratch", Architecture: "s390x", Wrapper: []string{"qemu-s390x-static"},
		}, {
			Name: "home", Hosts: []hostfile.Host{{Name: "localhost", Slots: 2}},
		}},
		Gateways: []Gateway{
			{Host: hostfile.Host{Name: "front1"}}, {Port: 7000}, {Host: front2, Port: 7001}, {Host: hostfile.Host{Name: "localhost", Slots: 2}},
		},
		Links: []Link{{Host: "gate.example.org", Port: 443}, {Host: "gate.example.org", Port: 443}, {SSH: front2}, {SSH: front2}},
		Plan: route.Plan{
			Sites:    []string{"lyon", "aachen", "home"},
			Gateways: []route.Gateway{{Site: 0, Host: "front1"}, {Site: 1}, {Site: 0, Host: "front2"}, {Site: 2, Host: "localhost"}},
			Links: []route.Link{
				{Dialer: 0, Listener: 1, Cost: 2}, {Dialer: 2, Listener: 1, Cost: 2}, {Dialer: 3, Listener: 2, Cost: 1}, {Dialer: 3, Listener: 2, Cost: 1},
			},
			Direct: [][2]int{{2, 1}},
		},
	}
	text := sample(t)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for form, text := range map[string]string{
		"plain": text, "UTF-16": wide, "CR": strings.ReplaceAll(text, "\n", "\r"), "BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
	} {
		got, err := parse(text)
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Site{}, Link{})); diff != "" {
			t.Errorf("%s:\n%s", form, diff)
		}
	}
}

func sites(names ...string) (text string) {
	for _, name := range names {
		text += fmt.Sprintf("[[site]]\nname = %q\nhosts = [\"%[1]s1\", \"%[1]s2\"]\n", name)
	}
	return text
}

func TestWithoutLinksFirstHostsJoinAllSites(t *testing.T) {
	f, err := parse(sites("a", "b", "c") + `gateways = ["x", "y"]`)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, l := range f.Plan.Links {
		got = append(got, f.Plan.Gateways[l.Dialer].Host+">"+f.Plan.Gateways[l.Listener].Host)
	}
	if want := "b1>a1 x>a1 y>a1 x>b1 y>b1"; strings.Join(got, " ") != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDirectPairGetsGatewaysOnlyForAThirdSite(t *testing.T) {
	const direct = "[[link]]\nfrom = 'b'\nto = 'a'\ndirect = true\n"
	pair, err := parse(sites("a", "b") + direct)
	if err != nil || len(pair.Gateways) != 0 {
		t.Fatalf("a pair: got %+v, %v", pair, err)
	}
	f, err := parse(sites("a", "b", "c") + direct + "[[link]]\nfrom = 'c'\nto = 'a'\n")
	if err != nil {
		t.Fatal(err)
	}
	if paths := f.Plan.Paths(1, 2, nil); !f.Plan.IsDirect(0, 1) || len(paths) != 1 || len(paths[0].Gateways) != 3 {
		t.Errorf("from b to c lead %v", paths)
	}
}

func TestMoreSitesThanSixteen(t *testing.T) {
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprint("s", i, "n"))
	}
	if f, err := parse(sites(names...)); err != nil || len(f.Links) != 40*39/2 {
		t.Fatal(err)
	}
}

const link = "[[link]]\nfrom = \"b\"\nto = \"a\"\n" // lines 7 to 9 after two sites

var refusals = map[string]string{
	"":                              `f:1: the file has no [[site]]`,
	"\n\nversion = 2\nnew = 1":      `f:3: the file has version 2`,
	"[site]\nname = \"a\"":          `f:1: site must be written [[site]]`,
	"\n[[sites]]":                   `f:2: unknown key "sites"`,
	"[[site]]\nname = a":            `f:2: this is not valid TOML`,
	"[[site]]\nname =\u00a0'a'":     `f:2: this is not valid TOML: U+00A0`,
	"[[site]]\nname = “a”":          `f:2: this is not valid TOML: U+201C '“' stands outside plain quotes`,
	"[[site]]\nname='a'\nname='b'":  `f:3: this is not valid TOML`,
	"#\n[[site]]\nranks = 1":        `f:2: this site has no name`,
	"[[site]]\nranks=1\nname='a/b'": `f:3: "a/b" is not a name`,
	"[[site]]\nname = 'a'":          `f:1: site "a" needs hosts, or ranks`,

	"[[site]]\nname='a'\nhosts='n1'":                            `f:3: hosts must be a list`,
	"[[site]]\nname='a'\nhosts=[]":                              `f:3: hosts names no host`,
	"[[site]]\nname='a'\nhosts=[\n'n1',\n'n[1-999999999]',\n]":  `f:5: host list "n[1-999999999]": more than 1048576 hosts`,
	"[[site]]\nname='a'\nhosts=['-oProxyCommand=x']":            `f:3: host list "-oProxyCommand=x"`,
	"site = [\n{name='a', ranks=1},\n{name='b', ranks=0},\n]":   `f:3: ranks must be a whole number from 1`,
	sites("a", "b") + "host = 1":                                `f:7: unknown key "host": a site takes name, hosts,`,
	sites("a", "b") + "Name = 'c'":                              `f:7: unknown key "Name"`,
	sites("a", "b", "A"):                                        `f:8: the name "A" is repeated: line 2 has it too`,
	sites("a") + "ranks = '4'":                                  `f:4: ranks must be a whole number`,
	sites("a") + "transport = 'udp'":                            `f:4: setting transport`,
	sites("a") + "architecture = 'x86'":                         `f:4: the architecture "x86" is not one of`,
	sites("a") + "gateways = ['front:7000']":                    `f:4: "front:7000" must be one host`,
	sites("a") + "arguments = [1.10]":                           `f:4: each of arguments must be text`,
	sites("a", "b") + "[site.environment]\nA = 1\nB = []":       `f:9: the value of a variable must be text`,
	sites("a") + "environment.NAVETTE_BCAST_ALGORITHM = 'ring'": `f:4: NAVETTE_BCAST_ALGORITHM must be the same at all sites`,
	sites("a", "b", "c") + link:                                 `f:7: site "c" is unreachable`,
	sites("c", "a", "b") + link:                                 `f:1: site "c" is unreachable`,
	sites("a", "c") + link:                                      `f:8: there is no site "b": the sites are a, c`,
	sites("a", "b") + "[[link]]\nfrom = 'a'":                    `f:7: this link lacks to`,
	sites("a", "b") + "[[link]]\nfrom = 'a'\nto = 'a'":          `f:7: the link joins site "a" to itself`,
	sites("a", "b") + "[[link]]\nfrom = 'a'\nto = 'b/b2'":       `f:9: site "b" has no gateway "b2"`,
	sites("a", "b") + link + "address = 'gate:70000'":           `f:10: "gate:70000" is not an address`,
	sites("a", "b") + link + "address = 'tcp://gate:7000'":      `f:10: "tcp://gate:7000" is not an address`,
	sites("a", "b") + link + "port = 1\n" + link + "port = 2":   `f:11: gateway a1 of site "a" already listens on port 1`,

	sites("b", "a") + "gateways = ['x', 'y']\n" + link + "address = 'x:1'": `f:11: one address cannot lead to the 2 gateways`,
}

func TestRefusalsNameLineAndCause(t *testing.T) {
	for text, want := range refusals {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
	for text, want := range map[string]string{
		strings.Repeat("#", maxFileSize+1):    "at most 1 MiB",
		"a = " + strings.Repeat("[", 500_000): "f:1: this is not valid TOML",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhatSitesNeedToStartApart(t *testing.T) {
	for text, want := range map[string]string{
		sites("a", "b"):                          "f:4: sites that start apart need a [[link]]",
		sites("a", "b") + link:                   "f:7: sites that start apart need a port",
		sites("a", "b") + link + "direct = true": `f:4: site "b": to start apart it needs links`,
		sites("a", "b") + link + "port = 1":      "<nil>",

		sites("a", "b") + link + "direct = true\naddress = '[fd00::1]:1'": "<nil>",
		sites("b") + "[[site]]\nname='a'\nranks=1\n" + link + "port = 1":  `f:7: the host of gateway of site "a" is not known`,
	} {
		f, err := parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(f.CheckApart()); !strings.HasPrefix(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f))
	for text := range refusals {
		f.Add(text)
	}
	located := regexp.MustCompile(`^f:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse(text)
		if err == nil {
			if err := file.Plan.Check(); err != nil || len(file.Links) != len(file.Plan.Links) || len(file.Gateways) != len(file.Plan.Gateways) {
				t.Fatalf("accepted %+v: %v", file, err)
			}
			err = file.CheckApart()
		}
		if err != nil && len(text) <= maxFileSize && !located.MatchString(err.Error()) {
			t.Fatalf("the refusal names no line: %v", err)
		}
	})
}
