package control

// Batch is a batch system that starts agents by a command of its own.
type Batch string

// The batch systems.
const (
	Slurm       Batch = "slurm"  // srun, once for all hosts
	LoadLeveler Batch = "ll"     // poe, once for all hosts
	PBS         Batch = "pbs"    // pbs_tmrsh
	Torque      Batch = "torque" // pbsdsh
	LSF         Batch = "lsf"    // blaunch
	GridEngine  Batch = "sge"    // qrsh
)

// CallsBack reports whether agents connect to their parent, because the
// command gives them no standard streams of their own.
func (b Batch) CallsBack() bool { return b != "" && b != LSF && b != GridEngine }

// TakesInput reports whether the command can carry navette to hosts that lack it.
func (b Batch) TakesInput() bool { return b == Slurm || !b.CallsBack() }

// DeviceVariables list the GPUs that a process may use. A batch system sets them for each host.
var DeviceVariables = []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}
