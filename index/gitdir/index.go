package gitdir

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"sven/index/filestamp"
)

// Stamp changes whenever the index does, which git replaces rather than rewrites.
func Stamp(dir string) string {
	if dir == "" {
		return ""
	}
	return fmt.Sprint(filestamp.Of(dir + "/index"))
}

// Tracked visits each tracked path, and reports whether the index made sense.
// Of a split index it also visits paths that are no longer tracked.
func Tracked(dir string, visit func(path []byte)) bool {
	split, _ := fs.Glob(os.DirFS(dir), "sharedindex.*")
	for _, name := range append(split, "index") {
		f, err := open(dir, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return false
		}
		// The index does not say whether its hashes are SHA-1 or SHA-256.
		ok := indexPaths(f, 20, visit) || indexPaths(f, 32, visit)
		if f.Close(); !ok {
			return false
		}
	}
	return true
}

// indexPaths visits each path in a git index (see gitformat-index), and reports
// whether the index made sense.
func indexPaths(index io.ReaderAt, hashSize int, visit func(path []byte)) bool {
	const statSize, extended, lengthMask, maxEntry = 40, 0x4000, 0xfff, 8 << 10
	r := bufio.NewReaderSize(io.NewSectionReader(index, 0, maxSize), 64<<10)
	data, _ := r.Peek(12)
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return false
	}
	var path []byte
	for at := 12; count > 0; count-- {
		_, _ = r.Discard(at) // it has been peeked at
		data, _ = r.Peek(maxEntry)
		at = statSize + hashSize + 2
		if len(data) < at+2 {
			return false
		}
		flags := binary.BigEndian.Uint16(data[at-2:])
		if flags&extended != 0 {
			at += 2
		}
		drop := len(path)
		if version == 4 {
			drop = -1
			for more := true; more; at++ {
				if at == len(data) || drop > len(path) {
					return false
				}
				drop, more = (drop+1)<<7|int(data[at]&0x7f), data[at]&0x80 != 0
			}
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || drop > len(path) {
			return false
		}
		path = append(path[:len(path)-drop], data[at:at+length]...)
		if at += length + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		if at > len(data) || min(len(path), lengthMask) != int(flags&lengthMask) {
			return false
		}
		visit(path)
	}
	return true
}
