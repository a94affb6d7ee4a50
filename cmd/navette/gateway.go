package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
)

const gatewayHelp = `Forward one job's messages between its site and the others.

navette run --sites starts this command on each gateway of the site file, and
gives it the job's plan and secret on standard input. It ends with the job.`

var errNoLauncher = errors.New("a gateway takes its orders from a launcher: start the job with navette run --sites FILE")

func gatewayCommand() *cobra.Command {
	return &cobra.Command{
		Use:   agent.GatewayCommand,
		Short: "Forward messages between sites (started by run --sites)",
		Long:  gatewayHelp,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return errNoLauncher
			}
			err := agent.ServeGateway(os.Stdin, os.Stdout)
			if errors.Is(err, io.EOF) || errors.Is(err, control.ErrNotInJob) {
				return errNoLauncher
			}
			return err
		},
	}
}
