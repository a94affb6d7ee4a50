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

var fileHeader = regexp.MustCompile(`^(?://|#|!) (hosts|[\w/-]+\.\w+)\n`)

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

// readPages returns the pages under docs, but for the index, and the README.
func readPages(t *testing.T) []page { return readMatching(t, "docs/*/*.md", "README.md") }

func readMatching(t *testing.T, patterns ...string) (pages []page) {
	var paths []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(repository + "/" + pattern)
		if len(matches) == 0 {
			t.Fatalf("found no %s: %v", pattern, err)
		}
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, parsePage(t, strings.TrimPrefix(filepath.ToSlash(path), repository+"/"), string(text)))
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
