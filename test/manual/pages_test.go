//go:build manual

package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repository = "../.."

// A block is the text between two fences.
type block struct {
	place    string // as in docs/programming/go.md:12
	language string
	text     string
}

var fileHeader = regexp.MustCompile(`^(?://|#) (hosts|[\w/-]+\.\w+)\n`)

// file returns the name that the block's first line gives it, or "".
func (b block) file() string {
	if match := fileHeader.FindStringSubmatch(b.text); match != nil {
		return match[1]
	}
	return ""
}

type page struct {
	path   string // in the repository
	prose  string // all but the blocks
	blocks []block
}

func (p page) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

func readPages(t *testing.T) (pages []page) {
	paths, err := filepath.Glob(repository + "/docs/*/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	for _, path := range append(paths, repository+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, parsePage(t, strings.TrimPrefix(path, repository+"/"), string(text)))
	}
	return pages
}

func parsePage(t *testing.T, path, text string) page {
	p := page{path: path}
	var open *block
	for i, line := range slices.Collect(strings.Lines(text)) {
		language, isFence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case isFence && open == nil:
			open = &block{place: fmt.Sprintf("%s:%d", path, i+1), language: language}
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line
		default:
			p.prose += line
		}
	}
	if open != nil {
		t.Fatalf("%s: the block has no end", open.place)
	}
	return p
}

var (
	link        = regexp.MustCompile(`\]\(([^)#]*)(?:#([^)]*))?\)`)
	codeSpan    = regexp.MustCompile("`[^`]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p page) hasAnchor(anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(p.prose, -1), func(match []string) bool {
		return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := readPages(t)
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
			target, anchor := p.path, match[2]
			if strings.Contains(match[1], "://") {
				continue
			} else if match[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), match[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, target)
			} else if anchor != "" && !slices.ContainsFunc(pages, func(p page) bool { return p.path == target && p.hasAnchor(anchor) }) {
				t.Errorf("%s links to %s#%s, and there is no such heading", p.path, target, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	pages := readPages(t)
	readme := pages[len(pages)-1]
	for _, p := range pages[:len(pages)-1] {
		if !strings.Contains(readme.prose, "("+p.path+")") {
			t.Errorf("README.md does not link to %s", p.path)
		}
	}
}
