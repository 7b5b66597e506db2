package largecontext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"

	"sven/index/charset"
	"sven/index/filestamp"
	"sven/index/lines"
)

// headSize is how much of a file tells its encoding. A smaller file is not worth mapping.
const headSize = 128 << 10

var errUnsteady = errors.New("it was cut short or rewritten while it was being read; call again")

var heads = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func versionOf(file lines.Descriptor) (filestamp.Stamp, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file), &stat); err != nil {
		return filestamp.Stamp{}, err
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return filestamp.Stamp{}, errors.New("it is a pipe, socket or device; name a file or a folder")
	}
	return filestamp.From(&stat), nil
}

// withFile maps a file for as long as work runs, which must use surviveFaults in any goroutine that it starts.
func withFile(path string, work func(*text, filestamp.Stamp) error) error {
	file, err := lines.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	before, err := versionOf(file)
	if err != nil {
		return err
	}
	head := heads.Get().(*bytes.Buffer)
	defer heads.Put(head)
	head.Reset()
	if _, err := head.ReadFrom(io.LimitReader(file, headSize)); err != nil {
		return err
	}
	whole := head.Len() < headSize
	encoding, isText := charset.Detect(head.Bytes(), whole)
	if !isText {
		return lines.ErrBinary
	}
	t := newText(head.Bytes(), encoding)
	if !whole {
		if t.data, err = unix.Mmap(int(file), 0, int(before.Size), unix.PROT_READ, unix.MAP_SHARED); err != nil {
			if after, _ := versionOf(file); after != before { // it was empty a moment ago
				return errUnsteady
			}
			return fmt.Errorf("it cannot be mapped into memory (%w); use grep and read_file, or open a copy", err)
		}
		t.mapped = true
		defer unix.Munmap(t.data) //nolint:errcheck // it fails only for what was never mapped
	}
	if err := surviveFaults(func() error { return work(t, before) }); err != nil || whole {
		return err
	}
	// Growth is what logs do, and leaves the mapped part as it was.
	if after, err := versionOf(file); err != nil || after != before && after.Size <= before.Size {
		return errUnsteady
	}
	return nil
}

// surviveFaults makes an error of touching a page that the file no longer has, which would otherwise end the process.
func surviveFaults(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errUnsteady
		default:
			panic(cause)
		}
	}()
	return work()
}

// release gives back the pages of the last few megabytes on moving to an offset outside them, so that resident memory stays flat.
func (t *text) release(offset int) {
	const size = 2 << 20
	if window := offset - offset%size; t.mapped && window != t.window {
		_ = unix.Madvise(t.data[t.window:min(t.window+size, len(t.data))], unix.MADV_DONTNEED) // only advice
		t.window = window
	}
}
