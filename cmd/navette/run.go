package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/cmdline"
)

const runHelp = `Run a parallel program: a Go package, .go files or any executable.

Usage:
  %[1]s [FLAGS] PROGRAM [ARGS] [: [FLAGS] PROGRAM [ARGS]]...

Examples:
  %[1]s -n 4 ./examples/heat
  %[1]s --hosts a:8,b:8 --label ./solver input.dat
  %[1]s -n 1 ./master : -n 7 ./worker

Any flag takes one dash or two. NAVETTE_RUN_NAME stands in for --name.
`

// usageStatus is the exit status for a command line that makes no job.
const usageStatus = 2

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                "run",
		Short:              "Run a parallel program",
		DisableFlagParsing: true,
		RunE:               func(cmd *cobra.Command, args []string) error { return run(cmd.CommandPath(), args) },
		ValidArgsFunction:  completeRun,
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _ = printRunHelp(cmd.CommandPath()) })
	return cmd
}

func run(name string, args []string) error {
	command, err := cmdline.Parse(args, job.LauncherEnvironment(os.Environ()))
	if err != nil {
		fmt.Fprintln(os.Stderr, "navette:", err)
		return exitStatus(usageStatus)
	}
	switch command.Action {
	case cmdline.Help:
		return printRunHelp(name)
	case cmdline.Version:
		_, err := fmt.Println(versionLine())
		return err
	case cmdline.DryRun:
		return command.Job.Describe(os.Stdout)
	}
	if command.ShowMap {
		if err := command.Job.Describe(os.Stderr); err != nil {
			return err
		}
	}
	if err := reportPID(command.PIDFile); err != nil {
		return err
	}
	if status := launch.Run(command.Job, launch.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}); status != 0 {
		return exitStatus(status)
	}
	return nil
}

func reportPID(file string) (err error) {
	switch line := fmt.Sprintln(os.Getpid()); file {
	case "":
	case "-":
		_, err = os.Stdout.WriteString(line)
	case "+":
		_, err = os.Stderr.WriteString(line)
	default:
		err = os.WriteFile(file, []byte(line), 0o666)
	}
	return err
}

func printRunHelp(name string) error {
	fmt.Printf(runHelp, name)
	return cmdline.WriteHelp(os.Stdout)
}

func completeRun(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if !strings.HasPrefix(typed, "-") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var flags []string
	for _, flag := range cmdline.Flags() {
		if strings.HasPrefix(flag, typed) {
			flags = append(flags, flag)
		}
	}
	return flags, cobra.ShellCompDirectiveNoFileComp
}
