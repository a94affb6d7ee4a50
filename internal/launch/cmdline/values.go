package cmdline

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/launch/mapping"
)

const tagLabel = "[%r]<%s>: "

var levelSynonyms = map[string]string{
	"socket": "package", "hwt": "hwthread", "cache": "l3cache",
	"l1": "l1cache", "l2": "l2cache", "l3": "l3cache",
}

func parseLevel(name string) (string, error) {
	if level, other := levelSynonyms[name]; other {
		return level, nil
	}
	if !slices.Contains(cpus.Levels, name) {
		return "", fmt.Errorf("%q is not one of the levels %s", name, strings.Join(cpus.Levels, ", "))
	}
	return name, nil
}

func (p *parser) mapBy(text string) (err error) {
	object, modifiers, _ := strings.Cut(strings.ToLower(text), ":")
	counted := object == "ppr"
	if counted {
		number, rest, _ := strings.Cut(modifiers, ":")
		if p.group.perHost, err = parseCount(number); err != nil {
			return err
		}
		object, modifiers, _ = strings.Cut(rest, ":")
	}
	switch {
	case object == "node":
		p.policy.ByNode = !counted
	case !counted && (object == "" || object == "slot"):
		p.policy.ByNode = false
	default:
		if p.Job.Binding.Spread, err = parseLevel(object); err != nil {
			return fmt.Errorf("%w, nor slot or node", err)
		}
		if counted {
			p.perUnit = p.Job.Binding.Spread
		}
	}
	for modifier := range strings.FieldsFuncSeq(modifiers, func(c rune) bool { return c == ':' || c == ',' }) {
		if err := p.mapModifier(modifier); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) mapModifier(modifier string) (err error) {
	switch modifier {
	case "oversubscribe", "nooversubscribe":
		p.policy.NoOversubscribe = modifier == "nooversubscribe"
	case "hwtcpus", "corecpus":
		p.hwthreads = modifier == "hwtcpus"
	case "nolocal":
		p.noLocal = true
	case "span":
		p.policy.ByNode = true
	default:
		if p.width, err = parseCount(strings.TrimPrefix(modifier, "pe=")); err != nil {
			return fmt.Errorf("%q is not PE=N, oversubscribe, nooversubscribe, hwtcpus, corecpus, nolocal or span", modifier)
		}
	}
	return nil
}

func (p *parser) rankBy(text string) error {
	switch object, _, _ := strings.Cut(strings.ToLower(text), ":"); object {
	case "node", "span":
		p.policy.RankBy = "node"
	case "slot", "fill", "core", "hwthread":
		p.policy.RankBy = "slot"
	default:
		return fmt.Errorf("%q is neither slot nor node", text)
	}
	return nil
}

func (p *parser) bindTo(text string) (err error) {
	binding := &p.Job.Binding
	level, modifier, _ := strings.Cut(strings.ToLower(text), ":")
	p.bindGiven, binding.To, binding.Width = true, "", 1
	if level == "none" {
		return nil
	}
	if binding.To, err = parseLevel(level); err != nil {
		return fmt.Errorf("%w, nor none", err)
	}
	if !slices.Contains([]string{"", "overload-allowed", "if-supported"}, modifier) {
		binding.Width, err = parseCount(modifier)
	}
	return err
}

var (
	rankMapForm = regexp.MustCompile(`^\(vector(,\(\d+,\d+,\d+\))+\)$`)
	rankMapRun  = regexp.MustCompile(`(\d+),(\d+),(\d+)`)
)

func (p *parser) readRankMap(text string) error {
	text = strings.ReplaceAll(text, " ", "")
	if !rankMapForm.MatchString(text) {
		return fmt.Errorf("%q is not a map such as (vector,(0,2,4))", text)
	}
	p.policy.Runs = nil
	for _, match := range rankMapRun.FindAllStringSubmatch(text, -1) {
		first, err1 := strconv.ParseInt(match[1], 10, 31)
		hosts, err2 := parseCount(match[2])
		each, err3 := parseCount(match[3])
		if err1 != nil || err2 != nil || err3 != nil {
			return fmt.Errorf("(%s) is not a first host and two counts", match[0])
		}
		p.policy.Runs = append(p.policy.Runs, mapping.Run{First: int(first), Hosts: hosts, Each: each})
	}
	return nil
}

func (p *parser) outputOptions(list string) error {
	for option := range strings.SplitSeq(strings.ToLower(list), ",") {
		switch option {
		case "tag":
			p.Job.Label = tagLabel
		case "rank":
			p.Job.Label = "[%r] "
		case "timestamp":
			p.timestamp = true
		case "merge", "merge-stderr-to-stdout":
			p.Job.MergeStderr = true
		default:
			return fmt.Errorf("%q is not one of tag, rank, timestamp, merge", option)
		}
	}
	return nil
}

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
	if seconds, notNumber := strconv.ParseFloat(text, 64); notNumber == nil && seconds >= 0 && seconds <= math.MaxInt32 {
		p.Job.Timeout = time.Duration(seconds * float64(time.Second))
	} else if p.Job.Timeout, err = time.ParseDuration(text); err != nil || p.Job.Timeout < 0 {
		return fmt.Errorf("%q is neither a number of seconds nor a time such as 5m", text)
	}
	return nil
}

func (p *parser) chooseLauncher(name string) error {
	if !slices.Contains([]string{"ssh", "rsh", "slurm", "fork"}, name) {
		return fmt.Errorf("%q is not one of ssh, rsh, slurm, fork", name)
	}
	p.launcher = name
	return nil
}
