package machine

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Variable hands a machine from the launcher to the job's one process.
const Variable = "NAVETTE_MODELLED_MACHINE"

// maxEncoded is a little under what Linux lets a variable hold.
const maxEncoded = 127 << 10

type handed struct {
	Description Description
	Mapping     string
	Hosts       []byte // without a mapping: the steps from each rank's host to the next, compressed
}

// Encode returns the value of Variable.
func (m *Machine) Encode() (string, error) {
	h := handed{Description: m.Description, Mapping: m.Mapping}
	if m.Mapping == "" {
		h.Hosts = packHosts(m.Placement())
	}
	text, _ := json.Marshal(h) // a checked description has no NaN
	if len(text) > maxEncoded {
		return "", errors.New("the placement is too large and irregular for a modelled run; navette trace replay takes any")
	}
	return string(text), nil
}

// Decode reads what Encode wrote.
func Decode(text string, ranks int) (*Machine, error) {
	var h handed
	var hosts []int
	err := json.Unmarshal([]byte(text), &h)
	if err == nil && h.Hosts != nil {
		hosts, err = unpackHosts(h.Hosts, ranks)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is for navette run --model to set: %w", Variable, err)
	case hosts != nil:
		return NewPlaced(h.Description, hosts)
	}
	return New(h.Description, h.Mapping, ranks)
}

func packHosts(hosts []int) []byte {
	var steps []byte
	previous := 0
	for _, host := range hosts {
		steps, previous = binary.AppendVarint(steps, int64(host-previous)), host
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid, and a buffer takes everything
	_, _ = w.Write(steps)
	_ = w.Close()
	return packed.Bytes()
}

func unpackHosts(packed []byte, ranks int) ([]int, error) {
	steps, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), int64(ranks)*binary.MaxVarintLen32))
	hosts, in, host := make([]int, ranks), bytes.NewReader(steps), 0
	for rank := 0; err == nil && rank < ranks; rank++ {
		var step int64
		step, err = binary.ReadVarint(in)
		host += int(step)
		hosts[rank] = host
	}
	return hosts, err
}
