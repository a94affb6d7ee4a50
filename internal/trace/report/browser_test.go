package report

import (
	"context"
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/replay"
	"github.com/navette-mpi/navette/internal/trace/tracetest"
	"github.com/navette-mpi/navette/test/testbed"
)

// browse opens a page with testdata/drive.js at its end, and returns what that saw.
func browse(t *testing.T, page string) (seen map[string]string) {
	chromium := testbed.Need(t, "chromium")
	script, err := os.ReadFile("testdata/drive.js")
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && r.URL.Path != "/favicon.ico" {
			t.Errorf("the page asked for %s", r.URL)
		}
		_, _ = w.Write([]byte(page + "<script>" + string(script) + "</script>"))
	}))
	defer server.Close()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--window-size=1400,1000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*testbed.Patience)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, server.URL)...).Output()
	found := regexp.MustCompile(`<pre id="seen">(.*)</pre>`).FindSubmatch(dom)
	if err != nil || found == nil {
		t.Fatalf("chromium gave %d bytes: %v", len(dom), err)
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(string(found[1]))), &seen); err != nil {
		t.Fatal(err)
	}
	return seen
}

func TestThePageInABrowser(t *testing.T) {
	job := slowRing(t, tracetest.Config{Ranks: 1000, PerProcess: 50, Modelled: true, Program: hostile}, 617)
	job.Ranks[0].Compute(hostile, tracetest.Latency)
	r := New(job.Load())
	r.Compare(New(slowRing(t, tracetest.Config{Ranks: 2, File: hostile}, 5).Load()), analyze.Printable(hostile))
	r.Efficiency = &Efficiency{Parallel: 0.3, LoadBalance: 0.5, Serialization: 0.75, Transfer: 0.8}
	r.Outlook = &replay.Outlook{Machine: hostile, Predicted: 100 * ms, Scenarios: []replay.Scenario{{Name: hostile, Predicted: 75 * ms}}}
	page := written(t, r.WriteHTML)
	if link := regexp.MustCompile(`https?://|\b(href|src)="|url\(|@import`).FindString(page); link != "" {
		t.Errorf("the page has %q", link)
	}
	seen := browse(t, page)
	for step, want := range map[string]string{
		"program":       regexp.QuoteMeta(analyze.Printable(hostile)),
		"region":        regexp.QuoteMeta(analyze.Printable(hostile)),
		"images":        `^0$`,
		"badge":         `Modelled time`,
		"finding":       `Imbalance at a collective.*ranks 0-616, 619-999 waited in Barrier at main.go:22`,
		"cause":         `^Rank 617 is late to Send at main.go:20`,
		"path":          `computing before Sendmain.go:20rank 617120 ms100.0%`,
		"comparison":    regexp.QuoteMeta("Compared with "+analyze.Printable(hostile)) + `(?s:.*)The run took 120 ms against 40 ms`,
		"replays":       `(?s)Modelled.*Serialization.*75.0%.*<img src=x.*75 ms-25.0%.*Replayed on </script>`,
		"ranks":         `^Rank\D*617120 ms`,
		"sizes":         `64 B1,00062.5 KiB`,
		"whole":         `^120 ms \(modelled\), ranks 0–999; zoom in for messages`,
		"computing":     `^not red`,
		"waiting":       `^red`,
		"queue":         `Posted receives: 1 at rank 618\nUnexpected messages: none`,
		"zoomed in":     `^60 ms`,
		"wheeled":       `^30 ms`,
		"boxed":         `^6\.\d+ ms .*ranks 6\d\d–7\d\d`,
		"marked":        `^40 ms .*ranks 611–624$`,
		"tip":           `Rank 618 at .*\nRecv at main.go:21\n20 ms, of which 20 ms waiting`,
		"matrix":        `^A cell sums \d+ × \d+ ranks`,
		"matrix zoomed": `^Colours`,
	} {
		if got := strings.TrimSpace(seen[step]); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: saw %q, want %s", step, got, want)
		}
	}
}
