// Package sitefile reads the TOML file that describes the sites of a job and
// the links between them. Every refusal names the file, the line and the cause.
package sitefile

import (
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
	"github.com/navette-mpi/navette/internal/wan/route"
)

const (
	// Version is the newest format, and the meaning of a file that names none.
	Version = 1

	maxFileSize = 1 << 20
)

// File is a checked site file.
type File struct {
	Sites        []Site
	Plan         route.Plan // a link's Address is empty: see Links
	Gateways     []Gateway  // as in Plan
	Links        []Link     // as in Plan
	SecretFile   string
	GatherOutput bool
}

// Site is one cluster.
type Site struct {
	Name            string
	Hosts           []hostfile.Host // nil to take those of the allocation
	Ranks           int             // 0 to fill the slots
	RanksPerProcess int             // 0 if not given
	Login           hostfile.Host   // from which the hosts are reached; without a name if none

	Program      string   // empty for that of the command line
	Arguments    []string // nil for those of the command line
	Number       int      // of its program, shared by sites with the same program and arguments
	Environment  []string // as NAME=VALUE
	Directory    string
	Wrapper      []string
	Architecture string

	place    place
	gateways []hostfile.Host
}

// Errorf returns an error that points at the site.
func (s *Site) Errorf(format string, args ...any) error {
	return s.place.errorf("site %q: %w", s.Name, fmt.Errorf(format, args...))
}

// Read reads the site file at path.
func Read(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the site file: %w", err)
	}
	defer f.Close()
	return Parse(path, f)
}

// Parse reads a site file. Errors start with name and the line.
func Parse(name string, r io.Reader) (*File, error) {
	limited := &io.LimitedReader{R: r, N: maxFileSize + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("cannot read the site file: %w", err)
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("%s: a site file holds at most %d MiB", name, maxFileSize>>20)
	}
	top, err := parseDocument(name, []byte(lineEnds.Replace(string(text))))
	if err != nil {
		return nil, err
	}
	if version := top.count("version", math.MaxInt32); version > Version {
		return nil, top.at("version").errorf("the file has version %d, and this Navette reads version %d", version, Version)
	}
	top.allow("the top of the file", "version", "secret-file", "gather-output", "site", "link")
	f := &File{SecretFile: top.text("secret-file"), GatherOutput: top.flag("gather-output")}
	for _, read := range []func(table){f.readSites, f.readLinks, f.checkPlan} {
		if read(top); top.doc.err != nil {
			return nil, top.doc.err
		}
	}
	return f, nil
}

const longestName = 63

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	siteName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`) // a bounded repeat of these classes compiles to megabytes

	architectures = []string{"386", "amd64", "arm", "arm64", "loong64", "ppc64", "ppc64le", "riscv64", "s390x"}
)

// Find returns the index of the named site, or an error that lists the sites.
func (f *File) Find(name string) (int, error) {
	i := slices.IndexFunc(f.Plan.Sites, func(s string) bool { return strings.EqualFold(s, name) })
	if i < 0 {
		return 0, fmt.Errorf("there is no site %.70q: the sites are %s", name, strings.Join(f.Plan.Sites, ", "))
	}
	return i, nil
}

func (f *File) readSites(top table) {
	tables := top.tables("site")
	if len(tables) == 0 {
		top.refuse("the file has no [[site]]")
	}
	if len(tables) > route.MaxSites {
		tables[route.MaxSites].refuse("a job has at most %d sites", route.MaxSites)
	}
	room, numbers := hostfile.MaxHosts, map[string]int{}
	for _, t := range tables {
		if top.doc.err != nil {
			return
		}
		s := readSite(t, &room)
		if i, err := f.Find(s.Name); err == nil {
			t.at("name").refuse("the name %q is repeated: line %d has it too", s.Name, f.Sites[i].place.at("name").line())
		}
		program := fmt.Sprintf("%q %#v", s.Program, s.Arguments)
		if _, seen := numbers[program]; !seen {
			numbers[program] = len(numbers)
		}
		s.Number = numbers[program]
		f.Sites, f.Plan.Sites = append(f.Sites, s), append(f.Plan.Sites, s.Name)
	}
}

// readSite takes the site's hosts out of room.
func readSite(t table, room *int) Site {
	t.allow("a site", "name", "hosts", "ranks", "ranks-per-process", "gateways", "login",
		"program", "arguments", "environment", "directory", "transport", "architecture", "wrapper")
	s := Site{
		Name: t.text("name"), Hosts: readHosts(t, room), Login: readMachine(t.at("login"), t.text("login")),
		Ranks: t.count("ranks", placement.MaxRanks), RanksPerProcess: t.count("ranks-per-process", placement.MaxRanks),
		Program: t.text("program"), Arguments: t.words("arguments"), Environment: readEnvironment(t),
		Directory: t.text("directory"), Wrapper: t.words("wrapper"), Architecture: t.text("architecture"),
		place: t.place,
	}
	switch {
	case s.Name == "":
		t.refuse("this site has no name")
	case !siteName.MatchString(s.Name) || utf8.RuneCountInString(s.Name) > longestName:
		t.at("name").refuse("%.70q is not a name for a site: use up to 63 letters, digits, dots, dashes and underscores", s.Name)
	case s.Hosts == nil && s.Ranks == 0:
		t.refuse("site %q needs hosts, or ranks to take its hosts from an allocation", s.Name)
	case s.Architecture != "" && !slices.Contains(architectures, s.Architecture):
		t.at("architecture").refuse("the architecture %.60q is not one of %s", s.Architecture, strings.Join(architectures, ", "))
	case len(s.Wrapper) > 0 && s.Wrapper[0] == "":
		t.at("wrapper").refuse("the wrapper names no program")
	}
	for i, name := range t.words("gateways") {
		where := t.at("gateways").at(strconv.Itoa(i))
		if name == "" {
			where.refuse("a gateway needs the name of a host")
		}
		s.gateways = append(s.gateways, readMachine(where, name))
	}
	if len(s.gateways) == 0 {
		s.gateways = make([]hostfile.Host, 1)
		copy(s.gateways, s.Hosts)
	}
	return s
}

func readHosts(t table, room *int) []hostfile.Host {
	entries := t.words("hosts")
	if t.has("hosts") && len(entries) == 0 {
		t.at("hosts").refuse("hosts names no host")
	}
	var hosts []hostfile.Host
	for i, entry := range entries {
		var err error
		where := t.at("hosts").at(strconv.Itoa(i))
		if hosts, err = hostfile.ParseList(entry); err != nil {
			where.refuse("%w", err)
		} else if *room -= len(hosts); *room < 0 {
			where.refuse("more than %d hosts are named", hostfile.MaxHosts)
		}
		if t.doc.err != nil {
			return nil
		}
	}
	if len(entries) < 2 {
		return hosts
	}
	hosts, err := hostfile.ParseList(strings.Join(entries, ",")) // repeated names add up
	if err != nil {
		t.at("hosts").refuse("%w", err)
	}
	return hosts
}

// readMachine reads [user@]host, unless text is empty.
func readMachine(where place, text string) hostfile.Host {
	if text == "" || where.doc.err != nil {
		return hostfile.Host{}
	}
	hosts, err := hostfile.ParseList(text)
	switch {
	case err != nil:
		where.refuse("%w", err)
	case len(hosts) > 1 || hosts[0].Slots > 0:
		where.refuse("%.70q must be one host, as in me@front, with no count or port: a [[link]] gives a gateway its port", text)
	default:
		return hosts[0]
	}
	return hostfile.Host{}
}

func readEnvironment(t table) (environment []string) {
	if transport := t.text("transport"); transport != "" {
		if _, err := settings.Parse(map[string]string{settings.Transport.Name: transport}); err != nil {
			t.at("transport").refuse("%w", err)
		}
		environment = append(environment, settings.Transport.Variable()+"="+transport)
	}
	variables := t.table("environment")
	for _, name := range slices.Sorted(maps.Keys(variables.values)) {
		where := variables.at(name)
		value := where.word("the value of a variable", variables.values[name])
		if name == "" || strings.ContainsAny(name, "=\x00") {
			where.refuse("%.60q is not the name of a variable", name)
		}
		if strings.HasPrefix(name, "NAVETTE_") {
			checkSetting(where, name, value)
		}
		environment = append(environment, name+"="+value)
	}
	return environment
}

func checkSetting(where place, variable, value string) {
	for _, entry := range settings.All() {
		if entry.Variable() != variable {
			continue
		}
		if _, err := settings.Parse(map[string]string{entry.Name: value}); err != nil {
			where.refuse("%w", err)
		} else if entry.JobWide() {
			where.refuse("%s must be the same at all sites: give --%s to navette run", variable, entry.Name)
		}
	}
}
