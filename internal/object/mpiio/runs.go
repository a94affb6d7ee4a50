package mpiio

import "iter"

// A run is a stretch of the file.
type run struct{ offset, length int }

func (r run) end() int { return r.offset + r.length }

// Runs are written in a batch if they are so many, and so close, that mapping their
// pages is cheaper than a system call for each.
const (
	smallestBatch, largestBatch = 16, 1024
	batchStride                 = 1 << 10
)

// storeRuns writes data to runs, and never touches the gaps, which other ranks may be writing.
// It looks at a run's data only once the run has been yielded.
func (f *File) storeRuns(data []byte, runs iter.Seq2[int, int]) error {
	var batch []run
	size := 0
	for offset, length := range runs {
		next := run{offset, length}
		if n := len(batch); n > 0 && (n == largestBatch || offset < batch[n-1].end() || next.end()-batch[0].offset > (n+smallestBatch)*batchStride) {
			if err := f.storeBatch(data[:size], batch); err != nil {
				return err
			}
			data, size, batch = data[size:], 0, batch[:0]
		}
		batch, size = append(batch, next), size+length
	}
	return f.storeBatch(data[:size], batch)
}

func (f *File) storeBatch(data []byte, runs []run) error {
	if last := len(runs) - 1; len(runs) >= smallestBatch && f.storage.class == local {
		rest := len(data) - runs[last].length
		if err := f.store(data[rest:], runs[last].offset); err != nil { // which makes the file long enough
			return err
		}
		if runs = runs[:last]; f.storage.scatter(data[:rest], runs) {
			f.unsynced.Store(true)
			return nil
		}
	}
	for _, r := range runs {
		if err := f.store(data[:r.length], r.offset); err != nil {
			return err
		}
		data = data[r.length:]
	}
	return nil
}
