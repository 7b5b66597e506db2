package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"sven/index/charset"
	"sven/index/lines"
	"sven/tools"
	"sven/tools/files/edit"
)

const (
	// A file up to smallFile is always read whole. A larger one is known by its size and time.
	smallFile = 4 << 20
	// maxEditable is the largest file that is read whole, to change it.
	maxEditable = 64 << 20
	headSize    = 64 << 10
)

// snapshot is a file at one moment, as the user has it.
type snapshot struct {
	// path is absolute, real has its links resolved, and name is for messages.
	path, real, name string
	// info is nil if the disk has no such file.
	info fs.FileInfo
	// data is the disk's content or, if partial, the start of it.
	data            []byte
	partial, binary bool
	encoding        charset.Encoding
	// text has its own line endings and no BOM. It is empty if partial or binary.
	text string
	// digest is empty if there is no file, and the same for the same text from disk or editor.
	digest string
	secret bool
	buffer buffer
}

func (s *snapshot) exists() bool { return s.digest != "" }

func (s *snapshot) version() []tools.Version {
	return []tools.Version{{Path: s.real, Digest: s.digest}}
}

func (s *snapshot) sameAs(other *snapshot) bool {
	return s.real == other.real && s.digest == other.digest && s.text == other.text && bytes.Equal(s.data, other.data)
}

func hash(text string) string { return strconv.FormatUint(xxhash.Sum64String(text), 36) }

func digestOf(text string) string { return hash(edit.ToLF(text)) }

// locate starts a snapshot, so that the file which is judged is the one that is read.
func (d *desk) locate(path string) *snapshot {
	s := &snapshot{path: path, name: d.Show(path)}
	s.real, s.secret = d.Places.Locate(path)
	return s
}

// loadDisk reads the whole file if it has at most limit bytes. A missing file is no error.
func (s *snapshot) loadDisk(limit int64) error {
	// Opening a pipe or a device may block, or set something off.
	info, err := os.Stat(s.real)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return s.failure("open", err)
	case info.IsDir():
		return fmt.Errorf("%s is a folder; list_dir shows the files in it", s.name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe, socket or device; only regular files can be used", s.name)
	}
	s.info = info
	if s.partial = info.Size() > limit; s.partial {
		limit = headSize
	}
	if s.data, err = s.readStart(limit); err != nil {
		return s.failure("read", err)
	}
	var isText bool
	s.encoding, isText = charset.Detect(s.data, !s.partial)
	if s.binary = !isText; isText && !s.partial {
		s.text = s.decoded()
	}
	switch {
	case info.Size() > smallFile:
		s.digest = fmt.Sprint(info.Size(), "@", info.ModTime().UnixNano())
	case s.binary:
		s.digest = hash(string(s.data))
	default:
		s.digest = digestOf(s.text)
	}
	return nil
}

// decoded shares the memory of data where it can.
func (s *snapshot) decoded() string {
	return s.encoding.Adopt(s.data[len(s.encoding.BOM):])
}

func (s *snapshot) readStart(limit int64) ([]byte, error) {
	file, err := lines.Open(s.real)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(limit, s.info.Size())+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, limit))
	return data.Bytes(), err
}

// failure words a system error without the resolved or temporary path in it.
func (s *snapshot) failure(verb string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot %s %s: %w", verb, s.name, err)
}

// styled gives text the file's line endings, if they are all CRLF.
func (s *snapshot) styled(text string) string {
	sample := s.text
	if s.partial {
		sample = s.decoded()
	}
	if crlf := strings.Count(sample, "\r\n"); crlf > 0 && crlf == strings.Count(sample, "\n") {
		return strings.ReplaceAll(edit.ToLF(text), "\n", "\r\n")
	}
	return text
}
