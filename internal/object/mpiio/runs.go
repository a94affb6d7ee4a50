package mpiio

import (
	"iter"
	"sync"
)

// A run is a stretch of the file.
type run struct{ offset, length int }

func (r run) end() int { return r.offset + r.length }

// Runs are written in a batch if they are so many, and on average so close, that mapping
// their pages, or rewriting the gaps, is cheaper than a system call for each.
const (
	smallestBatch, largestBatch = 16, 32 << 10
	longestBatch                = 4 << 20 // bytes of the file
	mappedStride, sievedStride  = 1 << 10, 32 << 10
)

var batches = sync.Pool{New: func() any { return new([]run) }}

// storeRuns writes data to runs. Other ranks may be writing the gaps, so it leaves those alone
// unless it is to sieve. It looks at a run's data only once the run has been yielded.
func (f *File) storeRuns(data []byte, runs iter.Seq2[int, int], sieve bool) error {
	stride, storeBatch := mappedStride, f.storeMapped
	if sieve {
		stride, storeBatch = sievedStride, f.storeSieved
	}
	kept := batches.Get().(*[]run)
	batch, size := (*kept)[:0], 0
	defer func() {
		*kept = batch
		batches.Put(kept)
	}()
	for offset, length := range runs {
		next := run{offset, length}
		if len(batch) > 0 && !extends(batch, next, stride) {
			if err := storeBatch(data[:size], batch); err != nil {
				return err
			}
			data, size, batch = data[size:], 0, batch[:0]
		}
		batch, size = append(batch, next), size+length
	}
	return storeBatch(data[:size], batch)
}

// extends reports whether a run belongs in a batch. No gap of a mapped batch holds a whole page.
func extends(batch []run, next run, stride int) bool {
	gap, span := next.offset-batch[len(batch)-1].end(), next.end()-batch[0].offset
	return len(batch) < largestBatch && gap >= 0 && gap < 4*stride && span <= min((len(batch)+smallestBatch)*stride, longestBatch)
}

func (f *File) storeMapped(data []byte, runs []run) error {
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
	return f.storeEach(data, runs)
}

// storeSieved reads a stretch of the file, changes the runs in it, and writes it back.
func (f *File) storeSieved(data []byte, runs []run) error {
	if len(runs) <= 2 {
		return f.storeEach(data, runs)
	}
	stage, start := borrow(), runs[0].offset
	defer stage.release()
	window := stage.sized(runs[len(runs)-1].end() - start)
	n, err := f.fetch(window, start)
	if err != nil { // the file's permissions may allow only writes
		return f.storeEach(data, runs)
	}
	clear(window[n:])
	for _, r := range runs {
		data = data[copy(window[r.offset-start:][:r.length], data):]
	}
	return f.store(window, start)
}

func (f *File) storeEach(data []byte, runs []run) error {
	for _, r := range runs {
		if err := f.store(data[:r.length], r.offset); err != nil {
			return err
		}
		data = data[r.length:]
	}
	return nil
}

// agreeToSieve reports whether the writes of some rank gain by rewriting the gaps of its view,
// and all may. Nobody else must have the file open, so that every writer takes the same locks.
// Nor may a write without a lock be under way, or lie in a cache that another host does not see.
func (f *File) agreeToSieve(v *view) (bool, error) {
	slot := f.independent.join()
	defer slot.end()
	slot.await()
	const sample = 1 << 20
	gains := f.mode&ReadOnly == 0 && f.regular && f.storage.class != local &&
		v.Layout().Size() > 0 && v.RunsIn(sample) > sample/sievedStride
	hides := f.hosts > 1 && f.storage.stale()
	all, err := f.combine(nil, contribution{most: [maxArguments]int64{number(gains), number(hides)}})
	return all.most[0] != 0 && all.most[1] == 0, err
}
