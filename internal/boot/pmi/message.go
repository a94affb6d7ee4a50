package pmi

import (
	"fmt"
	"strconv"
	"strings"
)

// maxLine bounds a reply. The longest is the mapping of a large and irregular job.
const maxLine = 4 << 20

// message is one line of the protocol: pairs of key=value, in any order.
type message map[string]string

// parseMessage takes words without = as the rest of the value before them,
// since servers put free text in msg.
func parseMessage(line string) (message, error) {
	m, last := message{}, ""
	for word := range strings.FieldsSeq(line) {
		key, value, paired := strings.Cut(word, "=")
		_, repeated := m[key]
		switch {
		case paired && key != "" && !repeated:
			m[key], last = value, key
		case !paired && last != "" && last != "cmd":
			m[last] += " " + word
		default:
			return nil, fmt.Errorf("malformed reply %.80q", line)
		}
	}
	if m["cmd"] == "" {
		return nil, fmt.Errorf("malformed reply %.80q", line)
	}
	return m, nil
}

// refusal returns the server's objection, if any. A missing rc means success.
func (m message) refusal() error {
	if rc, stated := m["rc"]; stated && rc != "0" {
		return fmt.Errorf("%w: %s", ErrRefused, strings.TrimSpace("rc="+rc+" "+m["msg"]))
	}
	return nil
}

func (m message) number(key string) (int, error) {
	n, err := strconv.ParseInt(m[key], 10, 32)
	if err != nil {
		return 0, fmt.Errorf("the reply %s has %s=%.40q, which is not a number", m["cmd"], key, m[key])
	}
	return int(n), nil
}
