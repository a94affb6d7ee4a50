package cmdline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/navette-mpi/navette/internal/hostfile"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/settings"
)

func launcherFlags() []section {
	return []section{
		{"Ranks and hosts", rankFlags()},
		{"Sites", siteFlags()},
		{"Mapping and binding", mappingFlags()},
		{"Modelled machines", modelFlags()},
		{"Environment", environmentFlags()},
		{"Input, output and time", streamFlags()},
		{"Go packages", buildFlags()},
		{"Remote start", remoteFlags()},
		{"Other", otherFlags()},
	}
}

func rankFlags() []flag {
	return []flag{
		{"n np c", "N", "Number of ranks. Default: one process per slot, or per core if no host is named.",
			count(func(p *parser) *int { return &p.group.ranks })},
		{"ranks-per-process", "K", "Run K ranks as goroutines of each process.",
			count(func(p *parser) *int { return &p.group.ranksPerProcess })},
		{"hosts host H hostlist", "LIST", "Hosts, as in a,me@b:2,n[01-16]:4.", single(func(p *parser, list string) (err error) {
			p.group.hostList, err = hostfile.ParseList(list)
			return err
		})},
		{"hostfile f machinefile default-hostfile", "FILE", "Hosts, one a line, as name:4 or name slots=4.", single(func(p *parser, path string) error {
			p.group.hostFile = path
			return nil
		})},
		{"ppn N npernode", "N", "Processes per host, whatever its slots.", count(func(p *parser) *int { return &p.group.perHost })},
		{"pernode", "", "One process per host.", when(func(p *parser) { p.group.perHost = 1 })},
		{"nolocal skip-launch-node", "", "Run nothing on this host.", boolean(func(p *parser) *bool { return &p.noLocal })},
		{"nooversubscribe", "", "Refuse more processes than slots.", boolean(func(p *parser) *bool { return &p.policy.NoOversubscribe })},
		{"oversubscribe", "", "Go round the hosts again when the slots are full, as by default.",
			toggle(func(p *parser, on bool) { p.policy.NoOversubscribe = !on })},
		{"app configfile", "FILE", "Read programs and their flags from a file, one a line.", single((*parser).readProgramFile)},
		{"dry-run do-not-launch", "", "Print the placement and start nothing.", when(func(p *parser) { p.Action = DryRun })},
		{"display-map display-allocation", "", "Print the placement, then run.", boolean(func(p *parser) *bool { return &p.ShowMap })},
	}
}

func mappingFlags() []flag {
	return []flag{
		{"map-by", "HOW", "slot, node, a level, or ppr:N:node or ppr:N:LEVEL; then :PE=N or :oversubscribe.", single((*parser).mapBy)},
		{"rank-by", "HOW", "Number ranks host by host (slot) or in turns (node).", single((*parser).rankBy)},
		{"rankmap", "MAP", "Hosts of the ranks as (vector,(first host,hosts,ranks each),...).", single((*parser).readRankMap)},
		{"bind-to binding", "LEVEL[:N]", "none (the default), hwthread, core, l1cache, l2cache, l3cache, numa or package.", single((*parser).bindTo)},
		{"cpu-set cpu-list", "LIST", "Use only these processors of each host, as in 0-3,8.", single(func(p *parser, list string) (err error) {
			p.Job.CPUs, err = cpus.ParseSet(list)
			return err
		})},
		{"use-hwthread-cpus", "", "Make PE=N count hardware threads, not cores.", boolean(func(p *parser) *bool { return &p.hwthreads })},
		{"report-bindings", "", "Say which processors each process may use.", boolean(func(p *parser) *bool { return &p.Job.Binding.Report })},
		{"membind", "POLICY", "Accepted and ignored: memory is placed where it is first touched.", ignore("-membind")},
	}
}

func environmentFlags() []flag {
	everyone := func(p *parser) *variables { return &p.everyone }
	own := func(p *parser) *variables { return &p.group.variables }
	return []flag{
		{"x", "NAME[=VALUE]", "Set a variable for all ranks, or pass it on.", single((*parser).export)},
		{"genv", "NAME VALUE", "Set a variable for all ranks.", assign(everyone)},
		{"genvlist", "NAMES", "Pass on only these variables.", only(everyone)},
		{"genvnone", "", "Pass on no variables.", when(func(p *parser) { p.everyone.scope = listed })},
		{"genvall", "", "Pass on all variables but those that describe this host, as by default.", when(func(p *parser) { p.everyone.scope = all })},
		{"env", "NAME VALUE", "As -genv, for one program.", assign(own)},
		{"envlist", "NAMES", "As -genvlist, for one program.", only(own)},
		{"envnone", "", "As -genvnone, for one program.", when(func(p *parser) { p.group.variables.scope = listed })},
		{"envall", "", "As -genvall, for one program.", when(func(p *parser) { p.group.variables.scope = all })},
		{"wdir wd", "DIR", "Working directory. Default: this one, on hosts that have it.", single(func(p *parser, dir string) (err error) {
			p.group.dir, err = filepath.Abs(dir)
			return err
		})},
		{"path", "DIRS", "Look for the program here before PATH.", single(func(p *parser, dirs string) error {
			p.group.search = filepath.SplitList(dirs)
			return nil
		})},
	}
}

func streamFlags() []flag {
	return []flag{
		{"label l prepend-rank", "", "Start each line with its rank.", when(func(p *parser) { p.Job.Label = "[%r] " })},
		{"tag-output", "", "Start each line with its rank and stream.", when(func(p *parser) { p.Job.Label = tagLabel })},
		{"prepend-pattern", "TEXT", "Start each line with TEXT: %r is the rank, %h the host, %S the site, %s the stream, %t the time.",
			single(func(p *parser, pattern string) error {
				p.Job.Label = pattern
				return nil
			})},
		{"timestamp-output", "", "Start each line with the time.", boolean(func(p *parser) *bool { return &p.timestamp })},
		{"merge-stderr-to-stdout", "", "Write everything to standard output.", boolean(func(p *parser) *bool { return &p.Job.MergeStderr })},
		{"output", "LIST", "Any of tag, rank, timestamp and merge.", single((*parser).outputOptions)},
		{"output-from", "RANKS", "Show the output of these ranks only, as in 0-3,8.", single((*parser).outputFrom)},
		{"stdin", "RANK", "The rank that reads standard input, or none. Default: 0.", single((*parser).input)},
		{"timeout", "TIME", "End the job with status 124 after this many seconds, or a time such as 5m.", single((*parser).timeout)},
		{"get-stack-traces", "", "At the timeout, have Go ranks print their goroutines.", boolean(func(p *parser) *bool { return &p.Job.StackTraces })},
		{"report-state-on-timeout", "", "At the timeout, list the ranks that still run, as by default.", when(func(*parser) {})},
	}
}

func buildFlags() []flag {
	on := func(name string) flag {
		return flag{name, "", "Passed to go build.", toggle(func(p *parser, on bool) {
			p.Job.BuildFlags = append(p.Job.BuildFlags, fmt.Sprintf("-%s=%t", name, on))
		})}
	}
	valued := func(name, value string) flag {
		return flag{name, value, "Passed to go build.", single(func(p *parser, text string) error {
			p.Job.BuildFlags = append(p.Job.BuildFlags, "-"+name+"="+text)
			return nil
		})}
	}
	return []flag{on("race"), on("cover"), valued("coverpkg", "PACKAGES"), valued("tags", "LIST"), valued("gcflags", "FLAGS"), valued("ldflags", "FLAGS")}
}

func remoteFlags() []flag {
	return []flag{
		{"launcher bootstrap", "ssh|slurm|fork", "How to reach other hosts. Default: slurm inside an allocation, else ssh.", single((*parser).chooseLauncher)},
		{"ssh launcher-exec bootstrap-exec", "COMMAND", "The remote shell, with any options, as in 'ssh -p 2222'.", words(func(p *parser) *[]string { return &p.shell })},
		{"ssh-args launcher-exec-args bootstrap-exec-args", "WORDS", "More options for ssh or srun.", words(func(p *parser) *[]string { return &p.shellArgs })},
		{"ship preload-binary", "", "Send the program and navette itself to the other hosts.", boolean(func(p *parser) *bool { return &p.Job.Remote.Ship })},
		{"prefix", "DIR", "Other hosts have DIR/bin/navette.", single(func(p *parser, dir string) error {
			p.Job.Remote.Navette = dir + "/bin/navette"
			return nil
		})},
		{"fanout", "N", "How many hosts each host starts. Default: 32.", count(func(p *parser) *int { return &p.Job.Remote.Fanout })},
		{"iface", "NAME", "As --interfaces.", single(func(p *parser, name string) error { return p.set(settings.Interfaces.Name, name) })},
		{"localhost", "NAME", "Accepted and ignored: no host connects back to the launcher.", ignore("-localhost")},
		{"rmk", "NAME", "--rmk user ignores the hosts of a Slurm allocation.", single(func(p *parser, name string) error {
			p.ignoreSlurm = name == "user"
			return nil
		})},
	}
}

func otherFlags() []flag {
	return []flag{
		{"mca gmca prtemca pmixmca omca", "KEY VALUE", "Open MPI's keys for interfaces, ports, transports, ssh and mapping are translated; others are ignored.", pair((*parser).tune)},
		{"tune", "FILE", "Read KEY = VALUE lines, or --mca and -x flags, from a file.", single((*parser).readTuneFile)},
		{"enable-recovery disable-auto-cleanup", "", "As --survive.", when(func(p *parser) { p.settings[settings.Survive.Name] = "true" })},
		{"with-ft", "ulfm", "As --survive.", single((*parser).faultTolerance)},
		{"allow-run-as-root", "", "Accepted; root may always run.", when(func(*parser) {})},
		{"verbose v", "", "Report each host as it comes up.", boolean(func(p *parser) *bool { return &p.Job.Verbose })},
		{"quiet q", "", "Leave out the notice of ignored options.", boolean(func(p *parser) *bool { return &p.quiet })},
		{"version V info", "", "Print the version.", when(func(p *parser) { p.Action = Version })},
		{"help h", "", "Print this help.", when(func(p *parser) { p.Action = Help })},
	}
}

func (p *parser) faultTolerance(kind string) error {
	if !slices.Contains([]string{"ulfm", "mpi", "yes", "no"}, kind) {
		return fmt.Errorf("%q is not one of ulfm, mpi, yes and no", kind)
	}
	return p.set(settings.Survive.Name, strconv.FormatBool(kind != "no"))
}

func when(do func(*parser)) toggle {
	return func(p *parser, on bool) {
		if on {
			do(p)
		}
	}
}

func boolean(field func(*parser) *bool) toggle {
	return func(p *parser, on bool) { *field(p) = on }
}

func count(field func(*parser) *int) single {
	return func(p *parser, text string) (err error) {
		*field(p), err = parseCount(text)
		return err
	}
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a count from 1 to 2147483647", text)
	}
	return int(n), nil
}

func words(field func(*parser) *[]string) single {
	return func(p *parser, text string) (err error) {
		*field(p), err = splitWords(text)
		return err
	}
}

func ignore(name string) single {
	return func(p *parser, _ string) error {
		p.ignored = append(p.ignored, name)
		return nil
	}
}
