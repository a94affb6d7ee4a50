package cmdline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

func launcherFlags() []section {
	return []section{
		{"Ranks and hosts", rankFlags()},
		{"Sites", siteFlags()},
		{"Mapping and binding", mappingFlags()},
		{"Modelled machines", modelFlags()},
		{"Environment", environmentFlags()},
		{"Keys of MPI_INFO_ENV", standardFlags()},
		{"Input, output and time", streamFlags()},
		{"Go packages", buildFlags()},
		{"Remote start", remoteFlags()},
		{"Other", otherFlags()},
		{"Accepted, since they only tune another MPI", foreignFlags()},
	}
}

func rankFlags() []flag {
	return []flag{
		{"n np c", "N", "Number of ranks. Default: one process per slot, or per core if no host is named.",
			count(func(p *parser) *int { return &p.group.ranks })},
		{"ranks-per-process", "K", "Run K ranks as goroutines of each process.",
			count(func(p *parser) *int { return &p.group.ranksPerProcess })},
		{"hosts host H hostlist machine machines machinelist", "LIST", "Hosts, as in a,me@b:2,n[01-16]:4.", single(func(p *parser, list string) (err error) {
			p.group.hostList, err = hostfile.ParseList(list)
			return err
		})},
		{"hostfile f machinefile default-hostfile", "FILE", "Hosts, one a line, as name:4 or name slots=4.", single(func(p *parser, path string) error {
			p.group.hostFile = path
			return nil
		})},
		{"ppn N npernode perhost grr", "N", "Processes per host, whatever its slots.", count(func(p *parser) *int { return &p.group.perHost })},
		{"pernode", "", "One process per host.", when(func(p *parser) { p.group.perHost = 1 })},
		{"nolocal skip-launch-node", "", "Run nothing on this host.", switching("nolocal", func(l *layout, on bool) { l.noLocal = on })},
		{"nooversubscribe", "", "Refuse more processes than slots.", switching("slots", func(l *layout, on bool) { l.NoOversubscribe = on })},
		{"oversubscribe", "", "Go round the hosts again when the slots are full, as by default.",
			switching("slots", func(l *layout, on bool) { l.NoOversubscribe = !on })},
		{"app configfile", "FILE", "Read programs and their flags from a file, one a line.", single((*parser).readProgramFile)},
		{"dry-run do-not-launch", "", "Print the placement and start nothing.", when(func(p *parser) { p.Action = DryRun })},
		{"display-map display-allocation display-devel-map display-devel-allocation print-rank-map", "", "Print the placement, then run.", boolean(func(p *parser) *bool { return &p.ShowMap })},
		{"display", "LIST", "Any of map, allocation and bind.", directives(displayDirectives)},
	}
}

func environmentFlags() []flag {
	everyone := func(p *parser) *variables { return &p.everyone }
	own := func(p *parser) *variables { return &p.group.variables }
	return []flag{
		{"x", "NAME[=VALUE]", "Set a variable, or pass it on: for all ranks if given with the first program, else for that program.",
			single(func(p *parser, text string) error { return p.export(&p.group.exported, text) })},
		{"set-env", "NAME=VALUE", "As -x.", as("x", "*")},
		{"prepend-env", "NAME[C] VALUE", "As -x, with VALUE and the character C before the variable's value.", extend(true)},
		{"append-env", "NAME[C] VALUE", "The same, after it.", extend(false)},
		{"unset-env genvexcl", "NAMES", "Do not pass these variables on.", single(func(p *parser, list string) error {
			p.group.exported.unset = slices.Concat(p.group.exported.unset, strings.Split(list, ","))
			return nil
		})},
		{"genv", "NAME VALUE", "Set a variable for all ranks.", assign(everyone)},
		{"genvlist", "NAMES", "Pass on only these variables.", only(everyone)},
		{"genvnone", "", "Pass on no variables.", when(func(p *parser) { p.everyone.scope = listed })},
		{"genvall fwd-environment", "", "Pass on all variables but those that describe this host, as by default within a site.", when(func(p *parser) { p.everyone.scope = all })},
		{"env", "NAME VALUE", "As -genv, for one program.", assign(own)},
		{"envlist", "NAMES", "As -genvlist, for one program.", only(own)},
		{"envnone", "", "As -genvnone, for one program.", when(func(p *parser) { p.group.variables.scope = listed })},
		{"envall", "", "As -genvall, for one program.", when(func(p *parser) { p.group.variables.scope = all })},
		{"wdir wd", "DIR", "Working directory of one program. Default: this one, on hosts that have it.", single(func(p *parser, dir string) (err error) {
			p.group.dir, err = filepath.Abs(dir)
			return err
		})},
		{"gwdir", "DIR", "Working directory of all programs.", single(func(p *parser, dir string) (err error) {
			p.defaults.dir, err = filepath.Abs(dir)
			return err
		})},
		{"exec-agent", "COMMAND", "Put this command before the program.", words(func(p *parser) *[]string { return &p.group.wrapper })},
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
		{"output", "LIST", "Any of tag, rank, timestamp, merge, file=NAME and dir=DIR; :nocopy after those writes to the files alone.", single((*parser).outputOptions)},
		{"output-filename", "NAME", "Also write each rank's output to NAME.JOB.RANK.out and .err.", outputFiles("*.JOB.%r.out", "*.JOB.%r.err")},
		{"output-directory", "DIR", "Also write each rank's output to DIR/JOB/rank.RANK/stdout and stderr.", outputFiles("*/JOB/rank.%R/stdout", "*/JOB/rank.%R/stderr")},
		{"outfile-pattern outfile", "FILE", "Write standard output to files instead: %r is the rank, %h the host, %p its number, %t the time.",
			text(func(p *parser) *string { return &p.Job.Files.Stdout })},
		{"errfile-pattern errfile", "FILE", "The same for standard error.", text(func(p *parser) *string { return &p.Job.Files.Stderr })},
		{"print-all-exitcodes", "", "At the end, list the exit status of every process.", boolean(func(p *parser) *bool { return &p.Job.ExitCodes })},
		{"output-from", "RANKS", "Show the output of these ranks only, as in 0-3,8.", single((*parser).outputFrom)},
		{"stdin", "RANK", "The rank that reads standard input, or none. Default: 0.", single((*parser).input)},
		{"timeout", "TIME", "End the job with status 124 after this many seconds, or a time such as 5m.", single((*parser).timeout)},
		{"spawn-timeout", "TIME", "As --start-timeout.", single(func(p *parser, text string) error {
			limit, err := parseTime(text)
			return cmp.Or(err, p.set(settings.StartTimeout.Name, limit.String()))
		})},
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
		{"launcher bootstrap", "NAME", "How to reach other hosts: ssh, rsh, fork, slurm, pbs, lsf, sge or ll. Default: the batch system inside an allocation, else ssh.", single((*parser).chooseLauncher)},
		{"ssh", "COMMAND", "The remote shell, with any options, as in 'ssh -p 2222'.", words(func(p *parser) *[]string { return &p.shell })},
		{"ssh-args", "WORDS", "More options for ssh.", words(func(p *parser) *[]string { return &p.shellArgs })},
		{"launcher-exec bootstrap-exec", "COMMAND", "The command of --launcher, such as a path to srun. Without that, as --ssh.", words(func(p *parser) *[]string { return &p.launcherExec })},
		{"launcher-exec-args bootstrap-exec-args", "WORDS", "More options for the launcher's command, such as srun.", words(func(p *parser) *[]string { return &p.launcherArgs })},
		{"ship preload-binary s", "", "Send the program and navette itself to the other hosts.", boolean(func(p *parser) *bool { return &p.Job.Remote.Ship })},
		{"prefix", "DIR", "Other hosts have DIR/bin/navette.", single(func(p *parser, dir string) error {
			p.Job.Remote.Navette = dir + "/bin/navette"
			return nil
		})},
		{"enable-x", "", "Have ssh forward X11.", boolean(func(p *parser) *bool { return &p.Job.Remote.X11 })},
		{"disable-x", "", "Do not, as by default.", toggle(func(p *parser, on bool) { p.Job.Remote.X11 = !on })},
		{"fanout", "N", "How many hosts each host starts. Default: 32.", count(func(p *parser) *int { return &p.Job.Remote.Fanout })},
		{"iface", "NAME", "As --interfaces.", single(func(p *parser, name string) error { return p.set(settings.Interfaces.Name, name) })},
		{"localhost", "NAME", "Accepted and ignored: no host connects back to the launcher.", ignore("-localhost")},
		{"rmk", "NAME", "The batch system that names the hosts: slurm, pbs, lsf, sge, ll or cobalt; user ignores all.", single(func(p *parser, name string) error {
			p.rmk = name
			return oneOf(name, append([]string{"user"}, hostfile.Systems...)...)
		})},
	}
}

func otherFlags() []flag {
	return []flag{
		{"mca gmca prtemca pmixmca omca gomca", "KEY VALUE", "Open MPI's keys for interfaces, ports, transports, ssh and mapping are translated; others are ignored.", pair((*parser).tune)},
		{"tune am amca", "FILE", "Read KEY = VALUE lines, or --mca and -x flags, from a file.", single((*parser).readTuneFile)},
		{"enable-recovery disable-auto-cleanup", "", "As --survive.", short(settings.Survive.Name, "true")},
		{"disable-recovery enable-auto-cleanup", "", "As --survive=false.", short(settings.Survive.Name, "false")},
		{"runtime-options rtos", "LIST", "Any of timeout=TIME, spawn-timeout=TIME, exec-agent=COMMAND, recoverable, donotlaunch and get-stack-traces.", directives(runtimeDirectives)},
		{"with-ft", "ulfm", "As --survive.", single((*parser).faultTolerance)},
		{"report-pid", "FILE", "Write the launcher's process id to a file, or with - or + to standard output or error.", text(func(p *parser) *string { return &p.PIDFile })},
		{"allow-run-as-root", "", "Accepted; root may always run.", when(func(*parser) {})},
		{"verbose v", "", "Report each host as it comes up.", boolean(func(p *parser) *bool { return &p.Job.Verbose })},
		{"quiet q", "", "Leave out the notice of ignored options.", boolean(func(p *parser) *bool { return &p.quiet })},
		{"version V info", "", "Print the version.", when(func(p *parser) { p.Action = Version })},
		{"help h", "", "Print this help.", when(func(p *parser) { p.Action = Help })},
	}
}

// foreignFlags concern daemons, libraries and protocols that Navette does not have.
func foreignFlags() []flag {
	return []flag{
		{"noprefix enable-mpirun-prefix-by-default no-app-prefix disable-hostname-propagation enable-hostname-propagation hybrid-hosts pmi-port " +
			"hetero-nodes uniform-nodes leave-session-attached debug-daemons debug-daemons-file no-aggregate-help show-progress " +
			"report-child-jobs-separately display-comm display-comm-finalize ordered-output", "", "Without a value.", when(func(*parser) {})},
		{"demux topolib personality launch-agent max-vm-size tmpdir pmix-prefix app-pmix-prefix gpu-support forward-signals stream-buffering",
			"VALUE", "With one.", single(func(*parser, string) error { return nil })},
		{"nameserver", "HOST:PORT", "Ignored: see --name-directory.", ignore("-nameserver")},
	}
}

func (p *parser) faultTolerance(kind string) error {
	return cmp.Or(oneOf(kind, "ulfm", "mpi", "yes", "no"), p.set(settings.Survive.Name, strconv.FormatBool(kind != "no")))
}
