package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// The collector is the process of rank 0. It tells those of other hosts its time, and takes
// their files. The engine serves both, so its program takes no part.

const (
	serviceWord = 0x7ace
	clockProbes = 16
	pieceSize   = 1 << 20
)

func (r *Recorder) service() engine.Context { return engine.Context(r.job).Derive(serviceWord) }

func (r *Recorder) path(firstRank int) string {
	return filepath.Join(r.dir, fmt.Sprintf("rank-%d%s", firstRank, format.Extension))
}

func (r *Recorder) onFirstHost() bool {
	m := r.process.Map()
	return m.BlockOf(r.process.Self()).Host == m.BlockOf(m.ProcessOf(0)).Host
}

func (r *Recorder) ask(head, data, answer []byte) error {
	p := r.process
	_, err := p.Wait(p.ToolRank().RequestAM(&engine.ActiveMessage{
		Handler: r.service(), To: r.job.Endpoint(0), Source: p.Rank(0).Endpoint().Rank(),
		Head: head, Data: datatype.BytesOf(data), Result: datatype.BytesOf(answer), What: "the recorder of the trace",
	}))
	return err
}

// Align records how far this host's clock is from that of rank 0, to within half
// the shortest round trip. If rank 0 does not answer, the wall clocks serve.
func (r *Recorder) Align() {
	if r == nil || r.onFirstHost() {
		return
	}
	shortest, answer := time.Duration(1<<63-1), make([]byte, 8)
	var at, offset time.Duration
	for range clockProbes {
		before := r.clock.Now()
		if r.ask(nil, nil, answer) != nil {
			return
		}
		if trip := r.clock.Now() - before; trip < shortest {
			shortest, at = trip, before+trip/2
			offset = time.Duration(binary.LittleEndian.Uint64(answer)) - at
		}
	}
	r.writer.ClockOffset(at, offset)
	r.aligned = true
}

// sharesDirectory reports whether the directory is the one that rank 0 writes to.
func (r *Recorder) sharesDirectory() bool {
	file, err := os.Open(r.path(0))
	if err != nil {
		return false
	}
	defer file.Close()
	reader, err := format.NewReader(file)
	return err == nil && reader.Header.Job == uint64(r.job)
}

// sendToCollector sends pieces, each headed by its offset. An empty one ends the file.
func (r *Recorder) sendToCollector() error {
	if r.onFirstHost() || r.sharesDirectory() {
		return nil
	}
	file, err := os.Open(r.path(r.process.Rank(0).Endpoint().Rank()))
	if err != nil {
		return err
	}
	defer file.Close()
	piece := make([]byte, pieceSize)
	for offset := uint64(0); ; {
		n, err := file.Read(piece)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := r.ask(binary.LittleEndian.AppendUint64(nil, offset), piece[:n], nil); err != nil || n == 0 {
			return err
		}
		offset += uint64(n)
	}
}

// collector is the Recorder of rank 0 as the engine sees it.
type collector Recorder

func (c *collector) Handle(v *engine.Incoming) error {
	if len(v.Head) != 8 {
		v.Reply(binary.LittleEndian.AppendUint64(nil, uint64(c.clock.Now())))
		return nil
	}
	// A file system that is slow to show new files may be shared after all, so
	// the sender's own file stays whole until the copy replaces it.
	path := (*Recorder)(c).path(v.Source)
	partial := path + ".part"
	if len(v.Data) == 0 {
		return os.Rename(partial, path)
	}
	offset, mode := int64(binary.LittleEndian.Uint64(v.Head)), os.O_WRONLY|os.O_CREATE
	if offset == 0 {
		mode |= os.O_TRUNC
	}
	file, err := os.OpenFile(partial, mode, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(v.Data, offset)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(partial) // the failure to write is the news
	}
	return err
}
