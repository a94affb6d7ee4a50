// Page writes the manual's page of settings to the file that its argument names.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
)

const introduction = `<!-- Code generated from internal/base/settings. DO NOT EDIT. -->

# Settings

No setting changes what a correct program computes, but for the rounding of floating-point reductions. Give one as a flag of
§navette run§ or as a variable, which also works under other launchers. All ranks of a job need the same values.
§navette info§ shows those in force.

§§§sh
navette run -n 4 --eager-limit 16KiB ./program
NAVETTE_EAGER_LIMIT=16KiB srun --mpi=pmi2 ./program
§§§

A size is a number of bytes, or ends in KiB, MiB or GiB; K, M and G mean the same. A duration is written like 500ms or 2m.

| Setting | Value | Default | Meaning |
|---|---|---|---|
`

func main() {
	page := []byte(strings.ReplaceAll(introduction, "§", "`"))
	for _, e := range settings.All() {
		page = fmt.Appendf(page, "| `%s` | %s | %s | %s |\n", e.Name, strings.ReplaceAll(e.Kind, "|", ", "), e.Default, e.Meaning)
	}
	if err := os.WriteFile(os.Args[1], page, 0o644); err != nil {
		log.Fatal(err)
	}
}
