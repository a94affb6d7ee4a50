package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/monitor"
	"github.com/navette-mpi/navette/internal/trace/record"
)

// tools are what explains a job that is slow, stuck or wrong.
type tools struct {
	began        time.Time
	monitor      *monitor.Monitor
	activity     atomic.Pointer[func() monitor.Activity]
	stopServing  func()
	stopProfiler func() error   // nil unless asked for
	checker      *check.Checker // likewise
}

func (j *Job) startTools(values settings.Values) (err error) {
	if dir := settings.Profile.Get(values); dir != "" {
		if j.stopProfiler, err = startProfiler(dir, j.Process); err != nil {
			return fmt.Errorf("--profile: %w", err)
		}
	}
	j.began, j.checker = time.Now(), check.Start(j.Process, warn)
	j.monitor = monitor.Start(j.Process, monitor.Config{
		Activity: j.currentActivity, Warn: warn,
		End: func(report string) { j.Fail(bootstrap.WholeJob, 1, errors.New(report)) },
	})
	j.stopServing = monitor.ServeStatus(uint32(j.Process.Self().Job), j.describe)
	return j.holdIfDebugged(settings.Debug.Get(values))
}

// findingDelay lets another process's checker say what lies behind an error, before the job is ended.
const findingDelay = 300 * time.Millisecond

func warn(text string) { fmt.Fprintln(os.Stderr, "navette:", text) }

// saveAll writes what would be lost if the process exited now.
func (j *Job) saveAll() {
	record.Of(j.Process).Flush()
	j.saveProfiles()
}

func (j *Job) saveProfiles() {
	if j.stopProfiler == nil {
		return
	}
	if err := j.stopProfiler(); err != nil {
		warn("--profile: " + err.Error())
	}
}

// stopTools follows the engine's Close, and adds to its error.
func (j *Job) stopTools(closed error) error {
	j.stopServing()
	j.monitor.Stop()
	j.saveProfiles()
	err := errors.Join(closed, j.checker.Finish(closed == nil))
	if unwaited := j.Process.Unwaited(); closed == nil && unwaited != nil {
		warn(unwaited.Error()) // since a deferred Finalize drops its error
		err = errors.Join(err, fault.New(fault.Request, "requests that nobody has waited for have failed, or have lost messages"))
	}
	return err
}

// SetActivity is for a program whose threads are not goroutines.
func (j *Job) SetActivity(tell func() monitor.Activity) { j.activity.Store(&tell) }

func (j *Job) currentActivity() monitor.Activity {
	if tell := j.activity.Load(); tell != nil {
		return (*tell)()
	}
	activity, _ := monitor.Goroutines("", "")
	return activity
}

func (j *Job) describe(all bool) string {
	return fmt.Sprintf("Job %08x: %s, started %v ago\n\n%s",
		j.Process.Self().Job, filepath.Base(os.Args[0]), time.Since(j.began).Truncate(time.Second), j.monitor.Status().Status(all))
}

// holdIfDebugged returns at once, unless this process hosts the rank.
func (j *Job) holdIfDebugged(rank int) error {
	world := j.Process.Map()
	if rank >= world.Ranks() {
		return fmt.Errorf("--debug %d: the job's ranks are 0 to %d", rank, world.Ranks()-1)
	}
	if rank < 0 || world.ProcessOf(rank) != j.Process.Self() {
		return nil
	}
	host := world.Hosts()[world.BlockOf(j.Process.Self()).Host].Name
	return awaitDebugger(func() {
		warn(fmt.Sprintf("rank %d waits for a debugger; on %s, run one of\n  dlv attach %[3]d\n  gdb -p %[3]d\nor let it go with kill -CONT %[3]d",
			rank, host, os.Getpid()))
	})
}
