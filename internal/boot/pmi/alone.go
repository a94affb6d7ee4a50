package pmi

import (
	"bufio"
	"crypto/rand"
	"io"
	"strings"
)

// ServeAlone is the server of a job of one rank, for a client that has called
// PMI_PORT. It returns at the end of the input, or at a request that it does not know.
func ServeAlone(in io.Reader, out io.Writer) {
	replies := map[string]string{
		"initack":           "initack\ncmd=set size=1\ncmd=set rank=0\ncmd=set debug=0",
		"init":              "response_to_init pmi_version=1 pmi_subversion=1 rc=0",
		"get_maxes":         "maxes kvsname_max=256 keylen_max=64 vallen_max=1024",
		"get_appnum":        "appnum appnum=0",
		"get_my_kvsname":    "my_kvsname kvsname=" + strings.ToLower(rand.Text()),
		"get_universe_size": "universe_size size=1",
		"put":               "put_result rc=0",
		"get":               "get_result rc=-1 msg=unknown_key",
		"barrier_in":        "barrier_out",
		"finalize":          "finalize_ack",
	}
	values := map[string]string{}
	for lines := bufio.NewScanner(in); lines.Scan(); {
		request, _ := parseMessage(lines.Text()) // a malformed one has no command
		reply, known := replies[request["cmd"]]
		switch value, stored := values[request["key"]]; {
		case !known:
			return
		case request["cmd"] == "put":
			values[request["key"]] = request["value"]
		case request["cmd"] == "get" && stored:
			reply = "get_result rc=0 value=" + value
		}
		if _, err := io.WriteString(out, "cmd="+reply+"\n"); err != nil {
			return
		}
	}
}
