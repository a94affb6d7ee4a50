package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

// ownInput, with a number, has a part of a step read that descriptor of srun.
const ownInput = "--input=/dev/fd/"

// srunCommand returns one step, with a task on each host that holds all that the
// job has there: Slingshot gives its network key to a step, and only to one of
// several nodes. Hosts of different components, or with different generic
// resources, make it a heterogeneous step.
func srunCommand(remote control.Remote, hosts []string, resources map[string]string, program ...string) []string {
	type part struct {
		component int
		resources string
	}
	parts := map[part][]string{}
	for _, host := range hosts {
		key := part{remote.Components[host], resources[host]}
		parts[key] = append(parts[key], host)
	}
	words := slices.Clone(remote.Command)
	for i, key := range slices.SortedFunc(maps.Keys(parts), func(a, b part) int {
		return cmp.Or(a.component-b.component, strings.Compare(a.resources, b.resources))
	}) {
		if i > 0 {
			words = append(words, ":", fmt.Sprint(ownInput, 2+i)) // the parts would otherwise each take some of standard input
		}
		if remote.Components != nil {
			words = append(words, fmt.Sprint("--het-group=", key.component))
		}
		if key.resources != "" {
			words = append(words, "--gres="+key.resources)
		}
		count := len(parts[key])
		words = append(words, fmt.Sprint("--nodes=", count), fmt.Sprint("--ntasks=", count), "--ntasks-per-node=1", "--nodelist="+strings.Join(parts[key], ","),
			"--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--export=ALL", "--kill-on-bad-exit=0", "--no-kill", "--wait=0")
		words = append(words, program...)
	}
	return words
}

// gpusNotByNode matches the variables of a job whose GPUs a step does not
// inherit whole, since they were counted for the job, its tasks or sockets.
var gpusNotByNode = regexp.MustCompile(`^SLURM_(GPUS|GPUS_PER_TASK|GPUS_PER_SOCKET|NTASKS_PER_GPU)(_HET_GROUP_\d+)?=.|^SLURM_TRES_PER_TASK\w*=.*gres`)

// slurmResources returns, by node, the value of --gres that asks for all that the
// job has there, or nothing if a step gets that unasked. No variable says it.
func slurmResources(remote control.Remote, env []string) (map[string]string, error) {
	if !slices.ContainsFunc(os.Environ(), gpusNotByNode.MatchString) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(remote.StartTimeout, time.Hour))
	defer cancel()
	scontrol, err := exec.LookPath(filepath.Join(filepath.Dir(remote.Command[0]), "scontrol"))
	if err != nil {
		scontrol = "scontrol"
	}
	cmd := exec.CommandContext(ctx, scontrol, "--details", "show", "job", cmp.Or(os.Getenv("SLURM_JOB_ID"), os.Getenv("SLURM_JOBID"), "none"))
	cmd.Env = env
	text, err := cmd.CombinedOutput()
	resources := parseResources(string(text))
	if err != nil || len(resources) == 0 {
		return nil, fmt.Errorf("scontrol does not tell which GPUs the job has: %w: %.200s", cmp.Or(err, errors.New("it lists no node")), text)
	}
	return resources, nil
}

var (
	nodeDetails = regexp.MustCompile(`(?m)^\s+Nodes=(\S+) CPU_IDs=.* GRES=(\S*)`)
	remark      = regexp.MustCompile(`\(CNT(:\d+)\)|\([^)]*\)`)
)

// parseResources reads lines such as "Nodes=n[1-2] CPU_IDs=0-3 Mem=400 GRES=gpu:a100:2(IDX:0,2)".
// It leaves out the types, which a step may name only if its job did.
func parseResources(details string) map[string]string {
	byNode := map[string]string{}
	for _, line := range nodeDetails.FindAllStringSubmatch(details, -1) {
		counts := map[string]int{}
		for item := range strings.SplitSeq(remark.ReplaceAllString(line[2], "$1"), ",") {
			fields := strings.Split(item, ":")
			count, _ := strconv.Atoi(fields[len(fields)-1])
			counts[fields[0]] += count
		}
		var items []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			if counts[name] > 0 {
				items = append(items, fmt.Sprint(name, ":", counts[name]))
			}
		}
		nodes, _ := hostfile.ParseList(line[1])
		for _, node := range nodes {
			byNode[node.Name] = cmp.Or(byNode[node.Name], strings.Join(items, ","), "none")
		}
	}
	return byNode
}
