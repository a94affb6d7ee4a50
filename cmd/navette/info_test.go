package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/coll"
)

func TestInfoShowsChosenAndForcedAlgorithms(t *testing.T) {
	environment := map[string]string{"NAVETTE_BCAST_ALGORITHM": "pipeline"}
	getenv := func(name string) string { return environment[name] }
	var out strings.Builder
	if err := printInfo(&out, getenv, coll.Situation{Members: 8, Level: coll.InHost}); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{`NAVETTE_BCAST_ALGORITHM +pipeline \(set\).*`, `bcast( +pipeline){5}`, `allreduce +doubling .* ring`} {
		if !regexp.MustCompile("(?m)^" + line + "$").MatchString(out.String()) {
			t.Errorf("no line matches %s in\n%s", line, &out)
		}
	}
	environment["NAVETTE_BCAST_ALGORITHM"] = "fastest"
	if err := printInfo(&out, getenv, coll.Situation{}); err == nil || !strings.Contains(err.Error(), "binomial") {
		t.Errorf("an unknown algorithm gave %v, want the list of known ones", err)
	}
}
