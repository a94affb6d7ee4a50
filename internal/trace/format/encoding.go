package format

import "hash/crc32"

const (
	magic        = "NAVTRACE"
	preambleSize = len(magic) + 4 // and the version

	blockHeaderSize = 12       // length, checksum of the payload, checksum of those two
	blockSize       = 64 << 10 // a block is written once it has this much
	maxText         = 1 << 10  // longer names are cut
	maxRecord       = 4 * maxText
	maxListed       = 128 // blocks in one record
)

// The first byte of a record is a kind and these flags.
const (
	kindMask        = 0x1f
	flagSend        = 0x20
	flagInternal    = 0x40
	flagSynchronous = 0x80 // in a PartStart: blocking
)

// The second byte of an event, an Enter or a PartStart has a bit for each field that differs
// from the last such record. The differences follow.
const (
	fieldRank = iota
	fieldRequest
	fieldSource // Members in an Enter; Member in a PartStart
	fieldPeer   // Root in a PartStart
	fieldTag    // Operation in a PartStart
	fieldBytes
	numberFields

	contextChanged = 1 << numberFields // a slot follows
	contextNew     = 2 << numberFields // and the context that it now holds
)

// history is what writer and reader both remember of the earlier records.
type history struct {
	time     int64
	fields   [numberFields]int64
	context  uint64
	contexts [256]uint64 // by their low byte
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }
