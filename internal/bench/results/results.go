// Package results holds what navette bench has found, and stores, prints,
// charts and compares it.
package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is the version of the JSON. Fields may be added without changing it.
const Format = 1

// A Run is one job's experiments.
type Run struct {
	Name string `json:"-"` // tells runs apart in a comparison

	Format      int          `json:"format"`
	Navette     string       `json:"navette"`
	Ranks       int          `json:"ranks"`
	Hosts       int          `json:"hosts"`
	Sites       int          `json:"sites"`
	Paths       []string     `json:"paths"`           // from rank 0 to some others
	Model       string       `json:"model,omitempty"` // empty if the figures are measured
	Experiments []Experiment `json:"experiments"`
}

// An Experiment has series, or the reason why the job could not run it.
type Experiment struct {
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Skipped string   `json:"skipped,omitempty"`
	Series  []Series `json:"series,omitempty"`
}

// A Series is one curve.
type Series struct {
	Label  string  `json:"label"`
	Axis   string  `json:"axis"` // what X counts
	Unit   string  `json:"unit"`
	Points []Point `json:"points"`
}

// The units of samples. All but the first are rates.
const (
	Microseconds      = "µs"
	GigabitsPerSecond = "Gb/s"
	MessagesPerMicro  = "messages/µs"
)

// A Point is the samples taken at one X, and their median and spread.
type Point struct {
	X        int       `json:"x"`
	Median   float64   `json:"median"`
	Least    float64   `json:"least"`
	Greatest float64   `json:"greatest"`
	Samples  []float64 `json:"samples"`
}

func newPoint(x int, samples []float64) Point {
	sorted, last := slices.Sorted(slices.Values(samples)), len(samples)-1
	return Point{x, (sorted[last/2] + sorted[(last+1)/2]) / 2, sorted[0], sorted[last], samples}
}

// Add appends a point whose samples are a function of one time or more.
func (s *Series) Add(x int, seconds []float64, sample func(seconds float64) float64) {
	samples := make([]float64, len(seconds))
	for i, t := range seconds {
		samples[i] = sample(t)
	}
	s.Points = append(s.Points, newPoint(x, samples))
}

// Origin says where the figures come from.
func (r *Run) Origin() string {
	if r.Model != "" {
		return fmt.Sprintf("%s, modelled on %s", count(r.Ranks, "rank"), r.Model)
	}
	where := count(r.Hosts, "host")
	if r.Sites > 1 {
		where += " at " + count(r.Sites, "site")
	}
	return fmt.Sprintf("%s, measured on %s (%s)", count(r.Ranks, "rank"), where, strings.Join(r.Paths, ", "))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// WriteJSON writes what Read reads.
func (r *Run) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(r)
}

// Limits on a file.
const (
	maxBytes  = 16 << 20
	maxSample = 1e18
	minSample = 1e-18 // unless it is 0
)

// Read takes the medians and spreads from the samples again. Errors begin with the name.
func Read(name string, file io.Reader) (*Run, error) {
	r := &Run{Name: name}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, encoding.BOMOverride(transform.Nop)), maxBytes+1))
	if err == nil {
		err = r.decode(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

func (r *Run) decode(text []byte) error {
	const foreign = "this is not what navette bench --json writes"
	if len(text) > maxBytes {
		return fmt.Errorf("%s: it has over %d MiB", foreign, maxBytes>>20)
	}
	switch err := json.Unmarshal(text, r); {
	case r.Format > Format: // whose fields may have other types
		return fmt.Errorf("the results have format %d, but this Navette reads format %d", r.Format, Format)
	case err != nil:
		return fmt.Errorf("%s: %w", foreign, err)
	case r.Format != Format || r.Experiments == nil:
		return errors.New(foreign + `: it lacks "format" or "experiments"`)
	}
	texts := append([]string{r.Navette, r.Model}, r.Paths...)
	for _, e := range r.Experiments {
		texts = append(texts, e.Name, e.Summary, e.Skipped)
		for _, s := range e.Series {
			if err := s.summarize(); err != nil {
				return fmt.Errorf("%.40q, series %.40q: %w", e.Name, s.Label, err)
			}
			texts = append(texts, s.Label, s.Axis, s.Unit)
		}
	}
	for _, text := range texts {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("the text %.40q has a control character", text)
		}
	}
	return nil
}

func (s Series) summarize() error {
	if len(s.Points) == 0 {
		return errors.New("it has no points")
	}
	for i, p := range s.Points {
		absurd := func(sample float64) bool { return sample != 0 && (sample < minSample || sample > maxSample) }
		if p.X < 0 || len(p.Samples) == 0 || slices.ContainsFunc(p.Samples, absurd) {
			return fmt.Errorf("the point at %d needs an x of 0 or more, and samples from 0 to %g", p.X, maxSample)
		}
		s.Points[i] = newPoint(p.X, p.Samples)
	}
	return nil
}
