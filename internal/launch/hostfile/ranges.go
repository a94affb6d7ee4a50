package hostfile

import (
	"fmt"
	"strconv"
	"strings"
)

var errTooManyHosts = fmt.Errorf("more than %d hosts are named", MaxHosts)

// span is one "08-12" of a range. Its numbers are as wide as the first is written.
type span struct{ first, last, width int }

// expand returns the names of a pattern such as rack[1-2]n[01-04,07], the last
// range counting fastest. It refuses more than limit before making any.
func expand(pattern string, limit int) ([]string, error) {
	texts, ranges, err := splitPattern(pattern)
	if err != nil {
		return nil, err
	}
	// Digits never spoil a name, so the longest one stands for all.
	longest, total := texts[0], 1
	for i, spans := range ranges {
		count, width := 0, 0
		for _, s := range spans {
			if count += s.last - s.first + 1; count > limit/total {
				return nil, errTooManyHosts
			}
			width = max(width, s.width, len(strconv.Itoa(s.last)))
		}
		total *= count
		if longest += strings.Repeat("0", width) + texts[i+1]; len(longest) > maxNameLength {
			break
		}
	}
	if len(ranges) > 0 && !isWord(longest, "") {
		return nil, fmt.Errorf("%s does not expand to host names", quote(pattern))
	}
	if err := checkName(longest); err != nil {
		return nil, err
	}
	names := texts[:1]
	for i, spans := range ranges {
		names = appendNumbers(names, spans, texts[i+1])
	}
	return names, nil
}

func appendNumbers(prefixes []string, spans []span, suffix string) []string {
	var names []string
	for _, prefix := range prefixes {
		for _, s := range spans {
			for n := s.first; n <= s.last; n++ {
				names = append(names, fmt.Sprintf("%s%0*d%s", prefix, s.width, n, suffix))
			}
		}
	}
	return names
}

// splitPattern returns the ranges, and the texts before, between and after them.
func splitPattern(pattern string) (texts []string, ranges [][]span, err error) {
	for rest := pattern; ; {
		text, after, opened := strings.Cut(rest, "[")
		texts = append(texts, text)
		if !opened {
			return texts, ranges, nil
		}
		list, after, closed := strings.Cut(after, "]")
		if !closed {
			return nil, nil, fmt.Errorf("%s lacks a closing bracket", quote(pattern))
		}
		var spans []span
		for item := range strings.SplitSeq(list, ",") {
			s, ok := parseSpan(strings.TrimSpace(item))
			if !ok {
				return nil, nil, fmt.Errorf("%s in %s is not a number or a rising range such as 01-16, of up to nine digits", quote(item), quote(pattern))
			}
			spans = append(spans, s)
		}
		ranges, rest = append(ranges, spans), after
	}
}

func parseSpan(text string) (span, bool) {
	low, high, ranged := strings.Cut(text, "-")
	if !ranged {
		high = low
	}
	const bits = 30 // so that counts fit an int everywhere
	first, errFirst := strconv.ParseUint(low, 10, bits)
	last, errLast := strconv.ParseUint(high, 10, bits)
	return span{int(first), int(last), len(low)}, errFirst == nil && errLast == nil && first <= last
}
