// Package segment reads and writes the files of the index's cache. A segment never changes. It
// holds a record for each of a few thousand source files, and for each term the records that have it.
//
// The file is a run of blocks: one for each group of terms, one for each record's payload, and the table.
// The table has each record's key and flag, then where each block starts. The last bytes give a random
// salt and the table's start. A block ends in a checksum, which is checked whenever it is read.
package segment

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// Version changes with the format.
const Version = "2"

const (
	recordSize, offsetSize   = 9, 4
	checksumSize, footerSize = 8, 12
	maxBlock                 = 64 << 20
)

// ErrDamaged says that a file is not a whole segment.
var ErrDamaged = errors.New("the segment is damaged")

// Segment is an open segment, safe for concurrent use. It is read and not mapped,
// so that it takes no memory and a truncated file cannot crash the process.
type Segment struct {
	Info fs.FileInfo

	file             *os.File
	salt             uint64
	records, offsets []byte
	damaged          atomic.Bool
}

// Open reads a segment's table.
func Open(path string) (*Segment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &Segment{file: file}
	if s.Info, err = file.Stat(); err != nil || !s.readTable() {
		s.Close()
		return nil, ErrDamaged
	}
	return s, nil
}

func (s *Segment) readTable() bool {
	footer, end := make([]byte, footerSize), s.Info.Size()-footerSize
	if _, err := s.file.ReadAt(footer, end); err != nil {
		return false
	}
	s.salt = binary.LittleEndian.Uint64(footer)
	table, ok := s.read(int64(binary.LittleEndian.Uint32(footer[8:])), end, nil)
	count := (len(table) - (groups+1)*offsetSize) / (recordSize + offsetSize)
	if !ok || count <= 0 {
		return false
	}
	s.records, s.offsets = table[:count*recordSize], table[count*recordSize:]
	return true
}

// Close may be left to the garbage collector.
func (s *Segment) Close() { s.file.Close() }

// Damaged reports whether a read has failed. Answers stay right: they only rule out less.
func (s *Segment) Damaged() bool { return s.damaged.Load() }

// Len counts the records.
func (s *Segment) Len() int { return len(s.records) / recordSize }

// Small reports whether the segment is far from full.
func (s *Segment) Small() bool { return s.Info.Size() < 1<<20 && s.Len() < maxRecords/4 }

// Key returns a record's key.
func (s *Segment) Key(id int) uint64 { return binary.LittleEndian.Uint64(s.records[id*recordSize:]) }

// Flag returns a record's flag.
func (s *Segment) Flag(id int) byte { return s.records[id*recordSize+8] }

// Payload returns a record's payload, unless it is damaged.
func (s *Segment) Payload(id int) (payload []byte, ok bool) { return s.block(groups+id, nil) }

func (s *Segment) block(n int, room []byte) (data []byte, ok bool) {
	start, end := binary.LittleEndian.Uint32(s.offsets[n*offsetSize:]), binary.LittleEndian.Uint32(s.offsets[(n+1)*offsetSize:])
	if start == end {
		return nil, true
	}
	if data, ok = s.read(int64(start), int64(end), room); !ok {
		s.damaged.Store(true)
	}
	return data, ok
}

// read uses room if that is large enough.
func (s *Segment) read(start, end int64, room []byte) (data []byte, ok bool) {
	if end-start < checksumSize || end-start > maxBlock {
		return nil, false
	}
	data = slices.Grow(room[:0], int(end-start))[:end-start]
	if _, err := s.file.ReadAt(data, start); err != nil {
		return nil, false
	}
	data, sum := data[:len(data)-checksumSize], data[len(data)-checksumSize:]
	return data, binary.LittleEndian.Uint64(sum) == checksum(data, s.salt, int(start))
}

// checksum also tells a sound block that belongs in another place or another file.
func checksum(data []byte, salt uint64, start int) uint64 {
	return xxhash.Sum64(data) ^ salt ^ uint64(start)
}

var rooms = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// holding returns the records that have a term. Its group's block has, for each term in use, its place in the
// group, the size of its list in two bytes, and the list: the gaps between the ids, as varints.
func (s *Segment) holding(term uint32) Set {
	room := rooms.Get().(*[64 << 10]byte)
	defer rooms.Put(room)
	rest, ok := s.block(int(term/groupSize), room[:])
	if !ok {
		return nil
	}
	set := make(Set, s.Len()/64+1)
	for len(rest) >= 3 {
		end := min(3+int(binary.LittleEndian.Uint16(rest[1:])), len(rest))
		for list, id := rest[3:end], uint64(0); uint32(rest[0]) == term%groupSize && len(list) > 0; {
			gap, size := binary.Uvarint(list)
			if id += gap; size <= 0 || id >= uint64(s.Len()) {
				return nil
			}
			set[id/64] |= 1 << (id % 64)
			list = list[size:]
		}
		rest = rest[end:]
	}
	return set
}
