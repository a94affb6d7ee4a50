package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/launch/agent"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Println(versionLine()) },
	}
}

func versionLine() string {
	return fmt.Sprintf("Navette %s (%s, %s)", version.Release, runtime.Version(), agent.Platform)
}
