package results

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"math"
	"slices"
)

//go:embed page.html
var pageText string

// A section is an experiment, with its series from all runs.
type section struct {
	Name, Summary string
	Skips         []string
	Charts        []*chart
}

// A chart is the series of a section that share an axis and a unit.
type chart struct {
	Axis, Unit string
	Modelled   bool // in whole or part
	Curves     []curve
	X, Y       *scale // nil if all points have one X, and are drawn as bars

	labels []string // whose order gives the colours
}

type curve struct {
	Label       string
	Colour, Run int
	Radius      int // larger for earlier curves, which later ones may cover
	Marks       []mark
}

// A mark is a point and its places. A bar's length is in Left, as a percentage.
type mark struct {
	Point
	Left, Middle, Bottom, Top float64
}

// The plot within a chart's view box, as in page.html.
const plotLeft, plotRight, plotTop, plotBottom = 62, 500, 14, 250

const colours = 8

// WritePage writes charts of a run, or of two laid over each other. The page needs no other file, and no script.
func WritePage(w io.Writer, runs ...*Run) error {
	page, err := template.New("").Funcs(template.FuncMap{"figure": figure}).Parse(pageText)
	if err != nil {
		return err
	}
	var sections []*section
	for number, r := range runs {
		prefix := ""
		if len(runs) > 1 {
			prefix = r.Name + ": "
		}
		for _, e := range r.Experiments {
			s := findOrAdd(&sections, &section{Name: e.Name, Summary: e.Summary}, func(s *section) bool { return s.Name == e.Name })
			if e.Skipped != "" {
				s.Skips = append(s.Skips, prefix+"skipped, since "+e.Skipped)
			}
			for _, series := range e.Series {
				s.add(series, prefix, number, r.Model != "")
			}
		}
	}
	for _, s := range sections {
		for _, c := range s.Charts {
			c.layOut()
		}
	}
	return page.Execute(w, map[string]any{"Runs": runs, "Sections": sections})
}

func findOrAdd[T any](list *[]T, fresh T, matches func(T) bool) T {
	if i := slices.IndexFunc(*list, matches); i >= 0 {
		return (*list)[i]
	}
	*list = append(*list, fresh)
	return fresh
}

func (s *section) add(series Series, prefix string, run int, modelled bool) {
	c := findOrAdd(&s.Charts, &chart{Axis: series.Axis, Unit: series.Unit}, func(c *chart) bool { return c.Axis == series.Axis && c.Unit == series.Unit })
	if !slices.Contains(c.labels, series.Label) {
		c.labels = append(c.labels, series.Label)
	}
	line := curve{Label: prefix + series.Label, Colour: slices.Index(c.labels, series.Label) % colours, Run: run}
	for _, p := range series.Points {
		line.Marks = append(line.Marks, mark{Point: p})
	}
	slices.SortStableFunc(line.Marks, func(a, b mark) int { return cmp.Compare(a.X, b.X) })
	c.Curves, c.Modelled = append(c.Curves, line), c.Modelled || modelled
}

func (c *chart) layOut() {
	var marks []*mark
	var xs []int
	least, greatest := math.Inf(1), 0.0
	for number, line := range c.Curves {
		c.Curves[number].Radius = 3 + min(len(c.Curves)-1-number, 3)
		for i, m := range line.Marks {
			marks, xs = append(marks, &line.Marks[i]), append(xs, m.X)
			least, greatest = min(least, m.Least), max(greatest, m.Greatest)
		}
	}
	if slices.Min(xs) == slices.Max(xs) {
		for _, m := range marks {
			m.Left = math.Round(100 * m.Median / cmp.Or(greatest, 1))
		}
		return
	}
	if c.Unit != Microseconds { // rates are read against their peak
		least = 0
	}
	c.X, c.Y = countScale(xs, plotLeft+10, plotRight-10), valueScale(least, greatest, plotBottom, plotTop)
	for _, m := range marks {
		m.Left, m.Middle, m.Bottom, m.Top = c.X.place(float64(m.X)), c.Y.place(m.Median), c.Y.place(m.Least), c.Y.place(m.Greatest)
	}
}
