package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/diag/monitor"
)

func statusCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "status [JOB | PID]",
		Short: "Show a running job's processes, waits and queues",
		Long: `Show the hosts, process ids, waits and queues of your jobs that have a process
on this host. They go on undisturbed. To pick one, give its id or that of one
of its processes here.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return showStatus(args, all) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "list every process and queue of a large job")
	return cmd
}

func showStatus(chosen []string, all bool) (failures error) {
	found, err := monitor.Sockets()
	if err != nil {
		return err
	}
	var jobs []string
	for _, socket := range found {
		if len(chosen) == 0 || chosen[0] == socket.Job || chosen[0] == fmt.Sprint(socket.PID) {
			jobs = append(jobs, socket.Job)
		}
	}
	if len(jobs) == 0 && len(chosen) > 0 {
		return fmt.Errorf("%q is neither a job of yours on this host nor a process of one", chosen[0])
	} else if len(jobs) == 0 {
		return errors.New("you have no job with a process on this host")
	}
	separator := ""
	for _, job := range slices.Compact(jobs) {
		text, err := askJob(slices.DeleteFunc(slices.Clone(found), func(s monitor.Socket) bool { return s.Job != job }), all)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("job %s: %w", job, err))
			continue
		}
		fmt.Print(separator, text)
		separator = "\n"
	}
	return failures
}

// askJob tries a few processes, since a debugger may have stopped one.
func askJob(found []monitor.Socket, all bool) (text string, err error) {
	for _, socket := range found[:min(len(found), 3)] {
		if text, err = socket.Ask(all); err == nil {
			break
		}
	}
	return text, err
}
