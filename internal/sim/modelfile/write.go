package modelfile

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

// Format returns the file of a checked description. Times and bandwidths keep four digits.
func Format(d machine.Description) string {
	var text strings.Builder
	current, defaults := "", keysOf(newDescription("", nil))
	for i, k := range keysOf(&d) {
		if !k.required && reflect.DeepEqual(k.into, defaults[i].into) {
			continue
		}
		name := k.name
		if table, rest, inTable := strings.Cut(name, "."); inTable {
			if name = rest; table != current {
				current = table
				fmt.Fprintf(&text, "\n[%s]\n", table)
			}
		}
		fmt.Fprintf(&text, "%s = %s\n", name, spell(reflect.ValueOf(k.into).Elem()))
	}
	return text.String()
}

func spell(field reflect.Value) string {
	switch value := field.Interface().(type) {
	case string:
		return strconv.Quote(value) // as TOML has it, for printable text
	case float64:
		return withUnit(value, "B/s", "kB/s", "MB/s", "GB/s", "TB/s")
	case machine.Time:
		return withUnit(float64(value)/float64(machine.Nanosecond), "ns", "us", "ms", "s")
	case int, bool:
		return fmt.Sprint(value)
	}
	items := make([]string, field.Len())
	for i := range items {
		items[i] = spell(field.Index(i))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// withUnit takes units that each hold a thousand of the one before.
func withUnit(value float64, units ...string) string {
	for ; value >= 1000 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	return fmt.Sprintf(`"%.4g%s"`, value, units[0])
}
