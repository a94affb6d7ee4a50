package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

func defineSize(name, fallback, meaning string) Setting[int] {
	return define(name, "size", fallback, meaning, parseSize)
}

func defineDuration(name, fallback, meaning string) Setting[time.Duration] {
	return define(name, "duration", fallback, meaning, func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return 0, fmt.Errorf("%q is not a duration such as 500ms or 2m", text)
		}
		return d, nil
	})
}

func defineBool(name, fallback, meaning string) Setting[bool] {
	return define(name, "bool", fallback, meaning, func(text string) (bool, error) {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return false, fmt.Errorf("%q is neither true nor false", text)
		}
		return on, nil
	})
}

// defineChoice takes the first choice as the default.
func defineChoice(name, meaning string, choices ...string) Setting[string] {
	return define(name, strings.Join(choices, "|"), choices[0], meaning, func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
		}
		return text, nil
	})
}

var sizeShifts = map[string]int{
	"": 0, "b": 0,
	"k": 10, "kb": 10, "kib": 10,
	"m": 20, "mb": 20, "mib": 20,
	"g": 30, "gb": 30, "gib": 30,
}

func parseSize(text string) (int, error) {
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(text, unit))
	shift, known := sizeShifts[strings.ToLower(strings.TrimSpace(unit))]
	if err != nil || !known || n > math.MaxInt>>shift {
		return 0, fmt.Errorf("%q is not a size such as 4096, 64KiB or 8MiB", text)
	}
	return n << shift, nil
}
