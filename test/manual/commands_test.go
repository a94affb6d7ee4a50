//go:build manual

package manual

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestCommandsRunAndPrintWhatIsShown(t *testing.T) {
	for _, p := range readPages(t) {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			r := reader{workspace: newWorkspace(t), page: p, exceptions: exceptions[p.name()]}
			r.follow()
		})
	}
}

func TestEveryExceptionIsStillNeeded(t *testing.T) {
	texts := map[string]string{}
	for _, p := range readPages(t) {
		texts[p.name()] = strings.Join(inlineLaunch.FindAllString(p.prose, -1), "\n")
		for _, b := range p.blocks {
			texts[p.name()] += b.text
		}
	}
	for name, list := range exceptions {
		for _, e := range list {
			if !strings.Contains(texts[name], e.text) {
				t.Errorf("the page %s no longer has %q", name, e.text)
			}
		}
	}
}

// A reader does what one page says.
type reader struct {
	*workspace
	page       page
	exceptions []exception
}

var (
	launch       = regexp.MustCompile(`(?:navette run|mpiexec) ([^'#&]*)`)
	inlineLaunch = regexp.MustCompile("`navette run [^`]*(?:\\./|navette bench)[^`]*`")
)

func (r reader) follow() {
	if r.page.name() != "tutorial" { // which starts from nothing
		r.run("the workspace", fixtures, 0)
	}
	for _, b := range slices.Backward(r.page.blocks) { // a command may come before its file
		if b.file() != "" {
			r.save(b)
		}
	}
	output := ""
	for _, b := range r.page.blocks {
		e := r.exceptionFor(b.text)
		switch {
		case b.file() != "":
			r.save(b)
			r.wantUsed(b)
		case b.language == "go": // a fragment
		case b.language == "sh":
			output = ""
			for line := range strings.Lines(b.text) {
				output += r.enter(b.place, strings.TrimSpace(line))
			}
		case e.notRun != "":
		case b.language == "text":
			if e.printedBy != "" {
				output = r.run(b.place, e.printedBy, e.status)
			}
			r.compare(b, output, e.varies)
		default:
			r.t.Errorf("%s: nothing tests this block: give it a language or a file name, or list it in exceptions_test.go", b.place)
		}
	}
	for _, span := range inlineLaunch.FindAllString(r.page.prose, -1) {
		r.rehearse(r.page.path, r.substitute(strings.Trim(span, "`")))
	}
}

// exceptionFor returns the first exception that applies to a line or a block, substitutions aside.
func (r reader) exceptionFor(text string) exception {
	for _, e := range r.exceptions {
		if e.runAs == "" && strings.Contains(text, e.text) {
			return e
		}
	}
	return exception{}
}

func (r reader) substitute(line string) string {
	for _, e := range r.exceptions {
		if e.runAs != "" {
			line = strings.ReplaceAll(line, e.text, e.runAs)
		}
	}
	return line
}

func (r reader) enter(place, line string) (output string) {
	if line == "" || line[0] == '#' {
		return ""
	}
	e, command := r.exceptionFor(line), r.substitute(line)
	if e.notRun != "" || command != line {
		r.rehearse(place, line)
	}
	if e.notRun != "" {
		return ""
	}
	return r.run(place, command, e.status)
}

// rehearse has the launcher check a line's flags, host files and site files, with no host contacted.
func (r reader) rehearse(place, line string) {
	if match := launch.FindStringSubmatch(line); match != nil {
		r.run(place, "navette run --dry-run "+match[1], 0)
	}
}

func (r reader) wantUsed(file block) {
	name, _, _ := strings.Cut(file.file(), "/")
	if !slices.ContainsFunc(r.page.blocks, func(b block) bool { return b.language == "sh" && strings.Contains(b.text, name) }) {
		r.t.Errorf("%s: no command of the page uses %s", file.place, file.file())
	}
}

// compare wants each shown line to end a line of the output, in any order. What varies is left out of both.
func (r reader) compare(shown block, output, varies string) {
	lines := func(text string) []string {
		if varies != "" {
			text = regexp.MustCompile(varies).ReplaceAllString(text, "")
		}
		return strings.Split(strings.TrimSpace(text), "\n")
	}
	printed := lines(output)
	for _, want := range lines(shown.text) {
		if want == "" {
			continue
		}
		i := slices.IndexFunc(printed, func(line string) bool { return strings.HasSuffix(line, want) })
		if i < 0 {
			r.t.Errorf("%s shows\n%s\nwhich is not in the output:\n%s", shown.place, want, output)
			return
		}
		printed = slices.Delete(printed, i, i+1)
	}
}
