package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/launch"
)

const tagLabel = "[%r]<%s>: "

func (p *parser) outputFrom(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(to)
		if err1 != nil || err2 != nil || first > last {
			return fmt.Errorf("%q is not a list of ranks such as 0-3,8", list)
		}
		p.Job.OutputFrom = append(p.Job.OutputFrom, launch.Ranks{First: first, Last: last})
	}
	return nil
}

func (p *parser) input(text string) (err error) {
	if text == "none" {
		p.Job.Input = -1
	} else if p.Job.Input, err = strconv.Atoi(text); err != nil || p.Job.Input < 0 {
		return fmt.Errorf("%q is neither a rank nor none", text)
	}
	return nil
}

func (p *parser) timeout(text string) (err error) {
	p.Job.Timeout, err = parseTime(text)
	return err
}

func (p *parser) chooseLauncher(name string) error {
	p.launcher = name
	return oneOf(name, "ssh", "rsh", "fork", "slurm", "pbs", "lsf", "sge", "ll")
}

func oneOf(word string, choices ...string) error {
	if !slices.Contains(choices, word) {
		return fmt.Errorf("%q is not one of %s", word, strings.Join(choices, ", "))
	}
	return nil
}

func when(do func(*parser)) toggle {
	return func(p *parser, on bool) {
		if on {
			do(p)
		}
	}
}

func boolean(field func(*parser) *bool) toggle {
	return func(p *parser, on bool) { *field(p) = on }
}

func count(field func(*parser) *int) single {
	return func(p *parser, text string) (err error) {
		*field(p), err = parseCount(text)
		return err
	}
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a count from 1 to 2147483647", text)
	}
	return int(n), nil
}

func words(field func(*parser) *[]string) single {
	return func(p *parser, text string) (err error) {
		*field(p), err = splitWords(text)
		return err
	}
}

func ignore(name string) single {
	return func(p *parser, _ string) error {
		p.ignored = append(p.ignored, name)
		return nil
	}
}

func text(field func(*parser) *string) single {
	return func(p *parser, value string) error {
		if *field(p) = value; value == "" {
			return errors.New("the value is empty")
		}
		return nil
	}
}

// parseTime reads seconds, a time such as 5m, or [[[days:]hours:]minutes:]seconds.
func parseTime(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return d, nil
	}
	const longest = 1<<31 - 1
	units, parts, seconds := []float64{1, 60, 3600, 86400}, strings.Split(text, ":"), 0.0
	for i, part := range parts {
		n, err := strconv.ParseFloat(part, 64)
		if err != nil || len(parts) > len(units) || !(n >= 0 && seconds+n*units[len(parts)-1-i] <= longest) {
			return 0, fmt.Errorf("%q is neither a number of seconds nor a time such as 5m or 1:30:00", text)
		}
		seconds += n * units[len(parts)-1-i]
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
