package manual

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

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
	pages := readMatching(t, "*.md", "docs/*.md", "docs/*/*.md")
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
			target, anchor := p.path, match[2]
			if strings.Contains(match[1], "://") {
				continue
			} else if match[1] != "" {
				target = path.Join(path.Dir(p.path), match[1])
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.path, target)
			} else if anchor != "" && !slices.ContainsFunc(pages, func(p page) bool { return p.path == target && p.hasAnchor(anchor) }) {
				t.Errorf("%s links to %s#%s, and there is no such heading", p.path, target, anchor)
			}
		}
	}
}

func TestTheReadmeAndTheIndexListEveryPage(t *testing.T) {
	for _, list := range readMatching(t, "README.md", "docs/README.md") {
		for _, p := range readMatching(t, "docs/*/*.md") {
			if !strings.Contains(list.prose, "("+strings.TrimPrefix(p.path, path.Dir(list.path)+"/")+")") {
				t.Errorf("%s does not link to %s", list.path, p.path)
			}
		}
	}
}

var sourceFile = regexp.MustCompile(`[\w/]+\.(?:go|[chsS]|mk|txt)\b`)

// The pages name a file by the end of its path.
func TestTheFilesThatInternalsNameExist(t *testing.T) {
	var files []string
	err := fs.WalkDir(os.DirFS(repository), ".", func(name string, entry fs.DirEntry, err error) error {
		if files = append(files, "/"+name); (name == ".git" || name == "build") && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range readMatching(t, "CONTRIBUTING.md", "docs/internals/*.md") {
		text := p.prose
		for _, b := range p.blocks {
			text += b.text
		}
		for _, name := range sourceFile.FindAllString(text, -1) {
			if !slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, "/"+name) }) {
				t.Errorf("%s names %s, which does not exist", p.path, name)
			}
		}
	}
}
