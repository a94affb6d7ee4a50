package analyze

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/trace/format"
)

// Options say how to load.
type Options struct {
	AllSteps bool     // keep every inner event, and not only those that change a queue
	Progress Progress // in bytes; may be nil
}

type file struct {
	path   string
	size   int64
	header format.Header
}

// loader holds what spans the files of a run.
type loader struct {
	Options
	*Trace
	read, size int64
	clocks     []clock // by process
	sites      map[Site]int32
	hosts      map[[2]string]int // by site and name
	unpaired   fifos             // sends that await their arrival, or arrivals their send
	groups     map[groupKey]int32
	sequences  map[sequenceKey][]int32 // collectives
	inferred   []int32                 // parts
	unreadable []error
	fates      []fate // by message
}

// Load reads the newest run in dir. It takes each file as far as it can be read, and
// warns of what is missing. It fails if no file can be read.
func Load(dir string, options Options) (*Trace, error) {
	l := &loader{
		Options: options, Trace: &Trace{}, sites: map[Site]int32{}, hosts: map[[2]string]int{},
		unpaired: fifos{}, groups: map[groupKey]int32{}, sequences: map[sequenceKey][]int32{},
	}
	files, err := l.list(dir)
	if err != nil {
		return nil, err
	}
	first := files[0].header
	l.Program, l.Modelled, l.Date = Printable(first.Program), first.Modelled, first.Origin
	l.Ranks = make([]Rank, first.WorldSize)
	for i := range l.Ranks {
		l.Ranks[i] = Rank{Host: None, Start: Never, End: Never}
	}
	var cut []int
	var damaged []damage
	for _, f := range files {
		err := l.load(f)
		if err == nil {
			continue
		}
		ranks := make([]int, f.header.Ranks)
		for i := range ranks {
			ranks[i] = f.header.FirstRank + i
			l.Ranks[ranks[i]].Incomplete = true
		}
		switch {
		case errors.Is(err, errReplaced):
			return nil, explain(f.path, err)
		case errors.Is(err, format.ErrCut):
			cut = append(cut, ranks...)
		default:
			damaged = append(damaged, damage{explain(f.path, err), ranks})
		}
	}
	l.numberInferred()
	l.withdrawCancelled()
	l.align(l.clocks)
	l.markBuffered()
	l.addQuickProbes()
	l.findSpins()
	l.warnOfGaps(cut, damaged)
	return l.Trace, nil
}

// list returns the files of the newest run, by rank.
func (l *loader) list(dir string) ([]file, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the directory that was given to navette run --trace", Printable(dir))
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []file
	empty := 0
	for _, entry := range entries {
		// A copy through macOS leaves a hidden companion of each file.
		if name := entry.Name(); filepath.Ext(name) != format.Extension || strings.HasPrefix(name, ".") {
			continue
		}
		f, err := inspect(filepath.Join(dir, entry.Name()))
		if errors.Is(err, format.ErrCut) {
			empty++
		} else if err != nil {
			l.unreadable = append(l.unreadable, explain(f.path, err))
		} else {
			files = append(files, f)
		}
	}
	if len(files) == 0 && len(l.unreadable) > 0 {
		return nil, l.unreadable[0]
	}
	if len(files) == 0 && empty > 0 {
		return nil, fmt.Errorf("the trace in %s ends before its first record; was the disk full?", Printable(dir))
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no %s files; record some with navette run --trace DIR", Printable(dir), format.Extension)
	}
	newest := slices.MaxFunc(files, func(a, b file) int { return a.header.Origin.Compare(b.header.Origin) }).header
	all := len(files)
	files = slices.DeleteFunc(files, func(f file) bool {
		return f.header.Job != newest.Job || f.header.WorldSize != newest.WorldSize
	})
	if len(files) < all {
		l.warn("Left out %d of %d files, which belong to earlier runs.", all-len(files), all)
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.header.FirstRank, b.header.FirstRank) })
	for i, f := range files {
		if i > 0 && f.header.FirstRank < files[i-1].header.FirstRank+files[i-1].header.Ranks {
			return nil, fmt.Errorf("%s and %s both hold rank %d; remove one",
				Printable(files[i-1].path), Printable(f.path), f.header.FirstRank)
		}
		l.size += f.size
	}
	return files, nil
}

func inspect(path string) (file, error) {
	f := file{path: path}
	info, err := os.Stat(path)
	if err != nil {
		return f, err
	}
	if !info.Mode().IsRegular() {
		return f, format.ErrForeign
	}
	f.size = info.Size()
	err = withReader(path, func(r *format.Reader) error {
		f.header = r.Header
		return nil
	})
	return f, err
}

func withReader(path string, use func(*format.Reader) error) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	r, err := format.NewReader(in)
	if err != nil {
		return err
	}
	return use(r)
}

func explain(path string, err error) error {
	switch {
	case errors.Is(err, format.ErrNewer):
		return fmt.Errorf("%s was %w; upgrade navette", Printable(path), err)
	case errors.Is(err, format.ErrDamaged), errors.Is(err, format.ErrForeign):
		return fmt.Errorf("%s is %w", Printable(path), err)
	}
	return fmt.Errorf("%s: %w", Printable(path), err)
}

var errReplaced = errors.New("a new run has replaced it; try again when that run has ended")

func (l *loader) load(f file) error {
	before := l.read
	l.read += f.size
	return withReader(f.path, func(r *format.Reader) error {
		if r.Header != f.header {
			return errReplaced
		}
		p := l.newReplay(r)
		defer p.finish()
		var record format.Record
		for {
			if err := r.Next(&record); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if err := p.take(&record); err != nil {
				return err
			}
			if l.Events++; l.Events&0xffff == 0 && l.Progress != nil {
				l.Progress(before+r.BytesRead(), l.size)
			}
		}
	})
}

func (l *loader) warn(format string, args ...any) {
	l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
}

// A damage ends the trace of some ranks.
type damage struct {
	err   error
	ranks []int
}

// mostNamed bounds the warnings of one kind that name a file.
const mostNamed = 8

func (l *loader) warnOfGaps(cut []int, damaged []damage) {
	for _, err := range l.unreadable[:min(len(l.unreadable), mostNamed)] {
		l.warn("Left out a file: %v.", err)
	}
	for _, d := range damaged[:min(len(damaged), mostNamed)] {
		var end time.Duration
		for _, rank := range d.ranks {
			end = max(end, l.Ranks[rank].End)
		}
		l.warn("The trace of %s is missing from %v on: %v.", NameRanks(d.ranks), end.Round(time.Microsecond), d.err)
	}
	if more := max(len(l.unreadable)-mostNamed, 0) + max(len(damaged)-mostNamed, 0); more > 0 {
		l.warn("%d more files are damaged or cannot be read.", more)
	}
	var missing []int
	for i := range l.Ranks {
		r := &l.Ranks[i]
		if r.Host == None {
			missing, r.Incomplete = append(missing, i), true
		}
		l.Incomplete = l.Incomplete || r.Incomplete
	}
	if len(missing) > 0 && len(l.unreadable) > 0 {
		l.warn("There is no trace of %s.", NameRanks(missing))
	} else if len(missing) > 0 {
		l.warn("There is no trace of %s. If hosts do not share the directory, copy their files into it.", NameRanks(missing))
	}
	if len(cut) > 0 {
		l.warn("The trace of %s is cut short: the process crashed, was killed or still runs, or its disk was full.%s", NameRanks(cut), l.nameSilent(cut))
	}
	mismatched := 0
	for _, f := range l.fates {
		if f.mismatched {
			mismatched++
		}
	}
	if mismatched > 0 {
		l.warn("%d messages arrived with another size than was sent, so sends may be joined to the wrong receives.", mismatched)
	}
}

func (l *loader) nameSilent(ranks []int) string {
	silent := slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return len(l.Ranks[rank].Calls) > 0 })
	if len(silent) == 0 {
		return ""
	}
	return " It holds no call of " + NameRanks(silent) + "."
}

func (l *loader) siteOf(s format.Site) int32 {
	s.Name, s.File, s.Function = cmp.Or(Printable(strings.TrimSpace(s.Name)), "unnamed"), Printable(s.File), Printable(s.Function)
	id, known := l.sites[Site(s)]
	if !known {
		id = int32(len(l.Sites))
		l.sites[Site(s)], l.Sites = id, append(l.Sites, Site(s))
		l.Roles = append(l.Roles, roleOf(Site(s)))
	}
	return id
}

func (l *loader) hostOf(h *format.Header) int {
	key := [2]string{h.Site, h.Host}
	id, known := l.hosts[key]
	if !known {
		id = len(l.Hosts)
		l.hosts[key], l.Hosts = id, append(l.Hosts, Printable(h.Host))
		l.HostSites, l.HostCores = append(l.HostSites, Printable(h.Site)), append(l.HostCores, h.Cores)
	}
	return id
}
