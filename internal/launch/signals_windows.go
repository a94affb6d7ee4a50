package launch

import (
	"os"
	"os/signal"
)

func catchSignals(signals chan<- os.Signal) (undo func()) {
	signal.Notify(signals, os.Interrupt)
	return func() { signal.Stop(signals) }
}

func signalName(os.Signal) string { return "SIGINT" }

func signalStatus(string) int { return 130 }

func suspend() {}
