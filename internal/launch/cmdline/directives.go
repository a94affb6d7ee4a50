package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// directives returns the setter of one of Open MPI's flags that take a list of
// NAME[=VALUE]. Each name stands for a flag, or for "-" if it only tunes Open MPI.
func directives(flags map[string]string) single {
	return func(p *parser, list string) error {
		for item := range strings.SplitSeq(list, ",") {
			name, value, valued := strings.Cut(item, "=")
			meaning, err := complete(flags, name)
			if err != nil {
				return err
			}
			if meaning == "-" {
				p.ignored = append(p.ignored, name)
				continue
			}
			var values []string
			f := findFlag(meaning)
			if _, alone := f.set.(toggle); valued && alone {
				values = []string{cmp.Or(truths[strings.ToLower(value)], value)}
			} else if !alone {
				values = []string{value}
			}
			if err := f.apply(p, values); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}
}

var truths = map[string]string{"y": "true", "yes": "true", "enable": "true", "n": "false", "no": "false", "disable": "false"}

// complete returns the meaning of a name, in any case, or of the start of only one.
func complete(meanings map[string]string, typed string) (string, error) {
	typed = strings.ToLower(typed)
	if meaning, whole := meanings[typed]; whole {
		return meaning, nil
	}
	var names, found []string
	for name, meaning := range meanings {
		if names = append(names, name); typed != "" && strings.HasPrefix(name, typed) {
			found = append(found, meaning)
		}
	}
	if len(found) != 1 {
		return "", oneOf(typed, slices.Sorted(slices.Values(names))...)
	}
	return found[0], nil
}

var (
	displayDirectives = map[string]string{
		"map": "display-map", "map-devel": "display-map", "allocation": "display-map", "bindings": "report-bindings", "bind": "report-bindings",
		"topo": "-", "cpus": "-",
	}
	runtimeDirectives = map[string]string{
		"timeout": "timeout", "spawn-timeout": "spawn-timeout", "donotlaunch": "dry-run", "recoverable": "enable-recovery", "exec-agent": "exec-agent",
		"report-state-on-timeout": "report-state-on-timeout", "get-stack-traces": "get-stack-traces", "fwd-environment": "genvall",
		"show-progress": "verbose", "notifyerrors": "-", "aggregate-help": "-", "aggregate-help-messages": "-", "default-exec-agent": "-",
		"report-child-jobs-separately": "-", "output-proctable": "display-map",
	}
	outputDirectives = map[string]string{
		"tag": "tag-output", "tag-detailed": "tag-output", "tag-fullname": "tag-output", "rank": "label", "timestamp": "timestamp-output",
		"merge-stderr-to-stdout": "merge-stderr-to-stdout", "filename": "output-filename", "directory": "output-directory",
	}
)

// outputOptions reads Open MPI's --output, whose qualifiers follow colons.
func (p *parser) outputOptions(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		directive, qualifiers, _ := strings.Cut(item, ":")
		if directive != "" {
			if err := directives(outputDirectives)(p, directive); err != nil {
				return err
			}
		}
		for qualifier := range strings.FieldsFuncSeq(strings.ToLower(qualifiers), isSeparator) {
			switch qualifier {
			case "copy", "nocopy":
				p.Job.Files.Copy = qualifier == "copy"
			case "pattern":
				_, name, _ := strings.Cut(directive, "=")
				p.Job.Files.Stdout, p.Job.Files.Stderr = name+".out", name+".err"
			case "raw":
			default:
				return oneOf(qualifier, "copy", "nocopy", "raw", "pattern")
			}
		}
	}
	return nil
}

// outputFiles returns the setter of a flag that names files as Open MPI does,
// where * stands for the flag's value and the job has a name of its own.
func outputFiles(stdout, stderr string) single {
	return func(p *parser, place string) error {
		if place == "" {
			return errors.New("the name is empty")
		}
		host, _ := os.Hostname()
		names := strings.NewReplacer("*", strings.ReplaceAll(filepath.Clean(place), "%", "%%"), "JOB", fmt.Sprintf("navette-%s-%d@1", host, os.Getpid()))
		p.Job.Files.Stdout, p.Job.Files.Stderr, p.Job.Files.Copy = names.Replace(stdout), names.Replace(stderr), true
		return nil
	}
}
