//go:build manual

package manual

// An exception applies to the commands and blocks of a page that contain its text.
// The launcher still checks, as written, each line of "navette run" that is changed or not run.
type exception struct {
	text string

	runAs     string // replaces the text in a command
	notRun    string // why not, or what runs it
	status    int    // of a command that is meant to fail
	printedBy string // the command behind output that is shown without one
	varies    string // a pattern for the parts of shown output that differ between runs
}

const (
	twoHosts     = "127.0.0.2:2,127.0.0.3:2" // reached through the mock ssh
	twoSites     = "--sites examples/sites/sites.toml"
	benchmark    = "a benchmark"
	applications = "test/applications runs such programs"
	checkInstall = "tools/check-install runs it"
	places       = `\S*main\.go:\d+|waited for [\d.]+s`
	timing       = `(?m)^\d\. |[\d.]+ m?s lost.*|[Rr]anks? \d[\d, -]*(\(.*?\) )?(is |are )?|in region ".*?", ` // all that a loaded machine changes in a report
)

var exceptions = map[string][]exception{
	"README": {
		{text: "lmp -in", notRun: applications},
		{text: "make install", notRun: "these tests begin with it"},
	},
	"architecture": {
		{text: "Fortran or Python program", notRun: "a diagram"},
		{text: "mpi/send.go", notRun: "a diagram"},
	},
	"bench": {
		{text: "a:4,b:4", runAs: twoHosts},
		{text: "-n 2048", runAs: "-n 8"},
		{text: "bench all", runAs: "bench point-to-point collectives --samples 1 --sizes 8"},
		{text: "point-to-point hops", runAs: "point-to-point hops --samples 1 --sizes 8"},
		{text: "ofi.json", runAs: "tcp.json"},
	},
	"blue-gene": {
		{text: "RANKS", runAs: "16384"},
	},
	"c-and-python": {
		{text: "PREFIX/lib mpiexec -n 4 ./app", runAs: "~/navette/lib mpiexec -n 4 ./a.out"},
	},
	"clusters": {
		{text: "-f hosts", runAs: "-f loopback-hosts"},
		{text: "kind: MPIJob", notRun: "it needs Kubernetes, and the page says that it is untried"},
	},
	"debugging": {
		{text: "navette: deadlock", printedBy: "navette run -n 2 ./solver wrong-tag", status: 1, varies: places},
		{text: "segmentation fault", notRun: "test/capi makes such crashes, and checks these lines"},
		{text: "mpiexec -n 2 valgrind", runAs: "mpicc app.c && mpiexec -n 2 valgrind"},
		{text: "navette: check", printedBy: "navette run -n 2 --check ./solver wrong-type", status: 1, varies: places},
	},
	"drop-in": {
		{text: "lmp", notRun: applications},
		{text: "solver.py", notRun: applications},
		{text: "LAMMPS_NS", notRun: applications},
	},
	"faults": {
		{text: "./examples/workers", runAs: "./examples/workers -below 200000"},
	},
	"from-c-and-mpi4py": {
		{text: "mpiexec -n 4 python", runAs: pythonJob()},
	},
	"go": {
		{text: "mpi: Recv on rank 1", printedBy: "navette run -n 2 ./solver short-buffer", status: 1},
	},
	"installing": {
		{text: "make install", notRun: "these tests begin with it"},
		{text: "export PATH", notRun: "these tests run with that PATH"},
		{text: "git config", notRun: checkInstall},
		{text: "export GOPRIVATE", notRun: checkInstall},
		{text: "@latest", notRun: checkInstall},
	},
	"launching": {
		{text: "a:8,b:8", runAs: twoHosts},
	},
	"libfabric": {
		{text: "--transport ofi", notRun: "cmd/navette/testdata/script/libfabric.txtar runs it"},
		{text: "verbs", notRun: "it needs RDMA hardware"},
		{text: "-H a,b", runAs: "-H " + twoHosts},
	},
	"modelling": {
		{text: "-n 2048 navette bench all", runAs: "-n 8 navette bench all --sizes 8"},
	},
	"packages": {
		{text: "make conda", notRun: "make test-conda runs it"},
		{text: "micromamba", notRun: "make test-conda runs such commands"},
		{text: "spack", notRun: "it needs Spack, and the page says that it is untried"},
	},
	"performance": {
		{text: "-bench", notRun: benchmark},
		{text: "tools/", notRun: benchmark},
		{text: "make bench", notRun: benchmark},
	},
	"replay": {
		{text: "a:8,b:8", runAs: twoHosts},
	},
	"scale": {
		{text: "1048576", runAs: "2048"},
		{text: "262144", runAs: "512"},
		{text: "navette: on node7", notRun: "the figures depend on the host; cmd/navette/testdata/script/scale.txtar checks the message"},
	},
	"sites": {
		{text: "make demo-sites", notRun: "the step install of .ci/run runs it"},
		{text: "--site ", notRun: "TestBatchJobDialsOutThroughSSHFromALoginNode in test/cluster runs such sites"},
		{text: "--sites sites.toml", runAs: twoSites},
	},
	"testing": {
		{text: "verbs", notRun: "it needs RDMA hardware"},
	},
	"tracing": {
		{text: "is late to", varies: timing},
		{text: "a:8,b:8", runAs: twoHosts},
		{text: "Critical path  ", notRun: "its times are those of one run; cmd/navette tests these rows"},
	},
	"tutorial": {
		{text: "./stuck", status: 1},
		{text: "is late to", varies: timing},
		{text: "navette: deadlock", varies: `\S*/stuck/|waited for [\d.]+s`},
		{text: "a:8,b:8", runAs: twoHosts},
	},
}
