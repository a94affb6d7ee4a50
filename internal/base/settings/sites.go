package settings

import "strings"

// JobWide reports whether all ranks must have the same value. The other
// settings may differ between the sites of a job.
func (e Entry) JobWide() bool {
	return e.Name == Survive.Name ||
		strings.HasSuffix(e.Name, "-algorithm") || strings.HasPrefix(e.Name, "collective-") || strings.HasPrefix(e.Name, "eager-")
}
