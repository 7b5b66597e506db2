package index

import (
	"encoding/binary"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"

	"sven/index/filestamp"
	"sven/index/lines"
	"sven/index/syntax"
	"sven/index/walk"
)

// File is an entry of the tree. It never changes, and views may share it.
type File struct {
	// Path is absolute and has no symbolic links.
	Path string
	// Size and Modified are set for the files of a View.
	Size     int64
	Modified time.Time
	Type     fs.FileMode
	// Ignored says that git would ignore the entry, and Private that it may hold credentials. No such folder is entered.
	Ignored, Private bool
	// Unreadable marks a second visit to a folder, which could not be listed.
	Unreadable bool

	hardLinked bool
	// key names this version of this file in the cache. It is 0 where the cache does not apply.
	key uint64
	// changed is the inode's change time in nanoseconds, which unlike Modified no program can set.
	changed int64
	// buffer is the editor's text, if that is unsaved.
	buffer *string
}

// Skip is why a file has no symbols. Huge and minified files are still searched as text.
type Skip string

// The reasons. A file that is not skipped has the empty one.
const (
	Binary     Skip = "binary"
	Huge       Skip = "huge"
	Minified   Skip = "minified"
	Unreadable Skip = "unreadable"
	Private    Skip = "private"
)

// Language returns the name of the file's language, or "".
func (f *File) Language() string { return syntax.Language(f.Path) }

// Rel returns the path from a folder above the file, and "" from the file itself.
func (f *File) Rel(folder string) string {
	// It runs for every file in every search, and so does not read the path's bytes.
	return f.Path[min(len(strings.TrimSuffix(folder, "/"))+1, len(f.Path)):]
}

// searchable reports whether the entry is among the files of a View.
func (f *File) searchable() bool { return f.Type.IsRegular() && !f.Ignored && !f.Unreadable }

// stamp notes the file's present version. One that has gone gets no key, and so is tried on every search.
func (f *File) stamp(found walk.Entry) {
	var s unix.Stat_t
	if found.Lstat(&s) != nil {
		return
	}
	f.Size, f.Modified, f.changed, f.hardLinked = s.Size, time.Unix(s.Mtim.Unix()), s.Ctim.Nano(), s.Nlink > 1
	var room [256]byte
	version := append(room[:0], f.Path...)
	for _, n := range [...]int64{s.Size, s.Mtim.Nano(), f.changed, int64(s.Ino)} {
		version = binary.LittleEndian.AppendUint64(version, uint64(n))
	}
	f.key = max(1, xxhash.Sum64(version))
}

// unsettled returns how long a further write could still leave the file's times as they
// are, since a file system's clock moves in ticks. Until then its content must not be cached.
func (f *File) unsettled() time.Duration {
	tick := filestamp.Tick(f.changed)
	if age := time.Since(time.Unix(0, f.changed)); age.Abs() < tick {
		return tick - age
	}
	return 0
}

func (f *File) withBuffer(text string) *File {
	buffered := *f
	buffered.buffer, buffered.Size, buffered.key = &text, int64(len(text)), 0
	return &buffered
}

// open asks again whether the file is private, which may have changed since it was listed.
func (ix *Index) open(f *File) (io.ReadCloser, error) {
	switch {
	case f.Private || ix.private(f.Path):
		return nil, errPrivate
	case f.buffer != nil:
		return io.NopCloser(strings.NewReader(*f.buffer)), nil
	}
	return lines.Open(f.Path)
}
