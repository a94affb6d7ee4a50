package modelfile

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

// picoseconds in each unit of time. Micro has two signs.
var picoseconds = map[string]float64{"ps": 1, "ns": 1e3, "us": 1e6, "\u00b5s": 1e6, "\u03bcs": 1e6, "ms": 1e9, "s": 1e12}

// bytesPerSecond in each unit of bandwidth. Case matters: B is a byte, and b a bit.
var bytesPerSecond = func() map[string]float64 {
	units := map[string]float64{}
	for prefix, size := range map[string]float64{
		"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	} {
		units[prefix+"B/s"] = size
		for _, bits := range []string{"b/s", "bit/s", "bps"} {
			units[prefix+bits] = size / 8
		}
	}
	return units
}()

// convert stores a TOML value in a field, if it has the right form.
func convert(into, value any) (ok bool) {
	switch field := into.(type) {
	case *string:
		*field, ok = value.(string)
	case *bool:
		*field, ok = value.(bool)
	case *int:
		var n int64
		n, ok = value.(int64)
		*field = clamp(n)
	case *float64:
		*field, ok = quantity(value, bytesPerSecond)
	case *machine.Time:
		var t float64
		t, ok = quantity(value, picoseconds)
		*field = machine.Time(math.Round(min(t, math.MaxInt64/2)))
	case *[]string:
		ok = convertList(field, value)
	case *[]int:
		ok = convertList(field, value)
	case *[][]int:
		ok = convertList(field, value)
	}
	return ok
}

func convertList[T any](into *[]T, value any) bool {
	list, ok := value.([]any)
	*into = make([]T, len(list))
	for i := range list {
		ok = ok && convert(&(*into)[i], list[i])
	}
	return ok
}

func formOf(into any) string {
	switch into.(type) {
	case *string:
		return "text in quotes"
	case *bool:
		return "true or false"
	case *int:
		return "a whole number, without quotes"
	case *float64:
		return `a bandwidth with its unit, such as "425MB/s" or "3.4Gb/s"`
	case *machine.Time:
		return `a time with its unit, such as "67ns" or "1.5us"`
	case *[]string:
		return `a list of names, such as ["n1", "n2"]`
	case *[]int:
		return "a list of whole numbers, such as [8, 8, 16]"
	}
	return "a list of lists, such as [[4, 4], [8, 4]]"
}

// clamp keeps a number that is too large too large, on any platform.
func clamp(n int64) int { return int(max(min(n, math.MaxInt32), math.MinInt32)) }

// quantity reads a decimal number and a unit.
func quantity(value any, units map[string]float64) (float64, bool) {
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	unit := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	size, known := units[strings.TrimSpace(unit)]
	return number * size, known && err == nil
}

// show writes a value for an error, on one short line.
func show(value any) string {
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("%.40q", value)
	case map[string]any:
		return "a table"
	case float64:
		return fmt.Sprintf("%#.4g", value)
	}
	return printable(fmt.Sprint(value))
}

func printable(text string) string {
	quoted := fmt.Sprintf("%.40q", text)
	return quoted[1 : len(quoted)-1]
}
