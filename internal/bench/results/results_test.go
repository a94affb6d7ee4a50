package results

import (
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func sampleText(t testing.TB, replacements ...string) string {
	text, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(replacements...).Replace(string(text))
}

func read(t *testing.T, text string) *Run {
	t.Helper()
	r, err := Read("sample", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func expectWritten(t *testing.T, write func(io.Writer) error, patterns ...string) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(`(?m)` + pattern).MatchString(out.String()) {
			t.Errorf("no match for %s in:\n%s", pattern, &out)
		}
	}
	return out.String()
}

func TestFormat1IsStillRead(t *testing.T) {
	r := read(t, "\ufeff"+sampleText(t, "\n", "\r\n"))
	expectWritten(t, func(w io.Writer) error { return r.WriteTable(w, r.Experiments[0]) },
		`^== hops: 4 ranks, measured on 2 hosts at 2 sites \(shm, relay\)$`, `1 +2.000 +1.000 +9.000$`, `2 +25.00 +20.00 +30.00$`)
	if again := read(t, expectWritten(t, r.WriteJSON, `"median": 25`)); !reflect.DeepEqual(again, r) {
		t.Errorf("read back %+v, want %+v", again, r)
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	for want, text := range map[string]string{
		"have format 2":       sampleText(t, `"format": 1`, `"format": 2`, `"ranks": 4`, `"ranks": "four"`),
		`lacks "format"`:      `{"format": 1, "findings": []}`,
		"unexpected end":      sampleText(t)[:200],
		"the point at 2":      sampleText(t, "[20, 30]", "[]"),
		"the point at 1":      sampleText(t, "[3, 3]", "[-3]"),
		"a control character": sampleText(t, "By distance", `\u001b[2J`),
		"over 16 MiB":         strings.Repeat(" ", maxBytes+1),
	} {
		if _, err := Read("sample", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAComparisonJudgesOnlyBeyondTheSpread(t *testing.T) {
	a := read(t, sampleText(t))
	b := read(t, sampleText(t, "[9, 1, 2]", "[4, 4]", "[20, 30]", "[10, 15]", "[3, 3]", "[1, 2]"))
	expectWritten(t, func(w io.Writer) error { return Compare(w, a, b) },
		`1 +2.000 +4.000 +2.00$`, `2 +25.00 +12.50 +0.50  better$`, `1 +3.000 +1.500 +0.50  worse$`, `Of 3 points in both, B is better at 1 and worse at 1`)
	if err := Compare(io.Discard, a, read(t, sampleText(t, `"hops"`, `"other"`))); err == nil {
		t.Error("runs with nothing in common were compared")
	}
}

func TestThePageDrawsBothRunsAndKeepsTextAsText(t *testing.T) {
	hostile := read(t, sampleText(t, "latency", "</title><script>", `"ranks"`, `"model": "<img>", "ranks"`))
	page := expectWritten(t, func(w io.Writer) error { return WritePage(w, read(t, sampleText(t)), hostile) },
		`run0"><polyline points="72,234.3 490,53.3 "`, `c1 run1"><polyline`, `class="badge">Modelled`, `modelled on &lt;img&gt;`, `width: 100%`, `skipped, since it needs`)
	if strings.Contains(page, "<script") || strings.Contains(page, "<img") {
		t.Error("a label has become markup")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sampleText(f))
	f.Add(sampleText(f, "[9, 1, 2]", "[0]", "[20, 30]", "[0]", "[3, 3]", "[0]", `"x": 1`, `"x": 0`))
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := Read("", strings.NewReader(text)); err == nil {
			page := expectWritten(t, func(w io.Writer) error { return WritePage(w, r) })
			if strings.Contains(page, `="NaN`) || strings.Contains(page, `Inf"`) {
				t.Errorf("a place is not a number:\n%s", page)
			}
		}
	})
}
