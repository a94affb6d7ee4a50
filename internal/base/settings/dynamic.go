package settings

import (
	"fmt"
	"strconv"
	"strings"
)

// Settings of jobs that spawn or meet others.
var (
	ConnectTimeout = defineDuration("connect-timeout", "3m",
		"How long Connect waits for the other job to call Accept. 0 waits for ever.")
	NameDirectory = define("name-directory", "dir", "",
		"Where published names of ports are kept. Default: navette/names in the user's cache directory.",
		func(text string) (string, error) { return text, nil })
	UniverseSize = define("usize", "number", "0",
		"How many ranks a job should have with all that it spawns, as MPI_UNIVERSE_SIZE. 0 counts the free cores of the first host.",
		func(text string) (int, error) {
			if strings.EqualFold(text, "system") || strings.EqualFold(text, "infinite") { // Hydra's words
				return 0, nil
			}
			n, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return 0, fmt.Errorf("%q is not a number of ranks", text)
			}
			return int(n), nil
		})
)

// Terms lists the choices that jobs which meet must share, unless they are the defaults.
func (v Values) Terms() string {
	var terms []string
	for _, e := range All() {
		if value, given := v.set[e.Name]; given && e.JobWide() && e.Name != Survive.Name {
			if usual, _ := e.parse(e.Default); fmt.Sprint(value) != fmt.Sprint(usual) {
				terms = append(terms, fmt.Sprint(e.Name, "=", value))
			}
		}
	}
	return strings.Join(terms, " ")
}
