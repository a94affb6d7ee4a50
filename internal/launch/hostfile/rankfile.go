package hostfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// RankEntry is what a rank file says of one rank.
type RankEntry struct {
	Host     Host   // without a name if Relative counts
	Relative int    // position among the job's hosts, as in +n2
	Slots    string // the processors, as written; empty for none
	Line     int
}

var rankLine = regexp.MustCompile(`(?i)^rank\s*(\d{1,9})\s*=\s*(?:\+n(\d{1,9})|([^\s=]+))(?:\s+slots?\s*=\s*(\S+))?$`)

// ReadRankFile reads the rank file at path. See ParseRankFile.
func ReadRankFile(path string) (map[int]RankEntry, error) {
	return readFile("rank file", path, ParseRankFile)
}

// ParseRankFile reads Open MPI's rank file, and returns its entries by rank:
//
//	rank 0=n1 slot=0-3
//	rank 1=+n1 slot=1:*
func ParseRankFile(name string, r io.Reader) (map[int]RankEntry, error) {
	entries := map[int]RankEntry{}
	err := eachLine("rank file", name, r, func(number int, line string) error {
		match := rankLine.FindStringSubmatch(line)
		if match == nil {
			return fmt.Errorf("%s is not an entry such as: rank 0=n1 slot=0-3", quote(line))
		}
		rank, _ := strconv.Atoi(match[1])
		if before, repeated := entries[rank]; repeated {
			return fmt.Errorf("rank %d is already placed by line %d", rank, before.Line)
		}
		entry := RankEntry{Slots: match[4], Line: number}
		entry.Relative, _ = strconv.Atoi(match[2])
		var err error
		if match[3] != "" {
			entry.Host, err = parseEntry(match[3])
			err = errors.Join(err, checkName(entry.Host.Name))
		}
		entries[rank] = entry
		return err
	})
	if err == nil && len(entries) == 0 {
		err = fault.New(fault.Arg, "%s: the rank file places no rank", name)
	}
	return entries, err
}

// WriteRankFile writes the rank file that puts each rank on one of the job's hosts, counted from 0.
func WriteRankFile(w io.Writer, hosts []int) error {
	text := []byte("# For navette run --rankfile. +n0 is the job's first host; with sites, they count on from site to site.\n")
	for rank, host := range hosts {
		text = fmt.Appendf(text, "rank %d=+n%d\n", rank, host)
	}
	_, err := w.Write(text)
	return err
}
