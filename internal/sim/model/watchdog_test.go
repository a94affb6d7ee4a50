package model

import (
	"strings"
	"testing"
)

func TestTheWatchdogTellsPollingFromTheSlowStartOfManyRanks(t *testing.T) {
	if got := diagnose(watchdog{}, watchdog{turns: 100000}, nil, false); got != "" {
		t.Errorf("ranks that start and wait: %s", got)
	}
	if got := diagnose(watchdog{}, watchdog{turns: 100000, polls: 100000}, nil, false); !strings.Contains(got, "only call Test") {
		t.Errorf("ranks that poll: %q", got)
	}
}
