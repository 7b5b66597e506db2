// Package charset turns a file's bytes into text, and text back into the same bytes.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// The byte order marks.
const (
	UTF8BOM    = "\xEF\xBB\xBF"
	utf16LEBOM = "\xFF\xFE"
	utf16BEBOM = "\xFE\xFF"
)

// Encoding is how a file stores text. The zero value is UTF-8, in which stray bytes pass unchanged.
type Encoding struct {
	// BOM starts the file. The methods deal with what follows it.
	BOM    string
	latin1 bool
	// crOnly is set if lines end in a lone CR, which the text has as LF.
	crOnly bool
}

// Detect tells the encoding from a file's first bytes, which may be the whole of it.
func Detect(head []byte, whole bool) (e Encoding, isText bool) {
	for _, bom := range []string{UTF8BOM, utf16LEBOM, utf16BEBOM} {
		if bytes.HasPrefix(head, []byte(bom)) {
			e.BOM, head = bom, head[len(bom):]
			break
		}
	}
	const sniffed = 8000 // as far as git looks for a NUL
	start := head[:min(len(head), sniffed)]
	if e.codec() != nil {
		start, _ = e.codec().NewDecoder().Bytes(start)
	}
	if bytes.IndexByte(start, 0) >= 0 || bytes.HasPrefix(start, []byte("%PDF-")) {
		return Encoding{}, false
	}
	e.latin1 = e.BOM == "" && !utf8.Valid(head) && isLatin1(head, whole)
	e.crOnly = bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(start, '\r') >= 0
	return e, true
}

// Text decodes a whole file, without its BOM. What is not text comes back as it is.
func Text(data []byte) (text string, isText bool) {
	e, isText := Detect(data, true)
	return e.Decode(data[len(e.BOM):]), isText
}

// ErrTooLong is ReadAll's refusal.
var ErrTooLong = errors.New("it is too long")

// ReadAll is Text for a file or a stream of at most limit bytes. It holds UTF-8 in memory only once.
func ReadAll(from io.Reader, limit int64) (text string, isText bool, err error) {
	var size int64
	if file, ok := from.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	if size > limit {
		return "", true, ErrTooLong
	}
	if size > 64<<20 {
		// So that it takes the room of a file that was read before, and gives up its own once it is decoded.
		runtime.GC()
		defer runtime.GC()
	}
	var data []byte
	if size == 0 { // a pipe has none
		data, err = io.ReadAll(io.LimitReader(from, limit+1))
	} else {
		buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err = buffer.ReadFrom(io.LimitReader(from, limit+1))
		data = buffer.Bytes()
	}
	e, isText := Detect(data, true)
	if int64(len(data)) > limit {
		return "", isText, ErrTooLong
	}
	return e.Adopt(data[len(e.BOM):]), isText, err
}

// Line gives one line of a stream as valid UTF-8.
func Line(line string) string {
	if !utf8.ValidString(line) && isLatin1([]byte(line), true) {
		return Encoding{latin1: true}.Decode([]byte(line))
	}
	return strings.ToValidUTF8(line, "\uFFFD")
}

// isLatin1 tells Latin-1, as Windows extends it, from UTF-8 with a few stray bytes.
func isLatin1(data []byte, whole bool) bool {
	stray, wide := 0, 0
	for len(data) > 0 && (whole || utf8.FullRune(data)) {
		r, size := utf8.DecodeRune(data)
		for _, b := range data[:size] {
			if b >= utf8.RuneSelf && charmap.Windows1252.DecodeByte(b) == utf8.RuneError {
				return false
			}
		}
		if size > 1 {
			wide++
		} else if r == utf8.RuneError {
			stray++
		}
		data = data[size:]
	}
	return stray > 2*wide
}

func (e Encoding) codec() encoding.Encoding {
	switch {
	case e.latin1:
		return charmap.Windows1252
	case e.BOM == utf16LEBOM:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case e.BOM == utf16BEBOM:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return nil
	}
}

// Plain reports whether the bytes after the BOM are the text itself.
func (e Encoding) Plain() bool { return !e.crOnly && e.codec() == nil }

// Reader decodes a stream.
func (e Encoding) Reader(r io.Reader) io.Reader {
	if codec := e.codec(); codec != nil {
		r = codec.NewDecoder().Reader(r)
	}
	if e.crOnly {
		r = transform.NewReader(r, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		}))
	}
	return r
}

// Decode returns the text. Damage in the data may not survive Encode.
func (e Encoding) Decode(data []byte) string {
	if e.Plain() {
		return string(data)
	}
	text := bytes.NewBuffer(make([]byte, 0, len(data)+len(data)/8+bytes.MinRead))
	_, _ = text.ReadFrom(e.Reader(bytes.NewReader(data))) // decoders replace what is invalid
	return Frozen(text.Bytes())
}

// Frozen makes a string, without a copy, of data that nothing will change.
func Frozen(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// Adopt is Decode without a copy, for data that nothing will change.
func (e Encoding) Adopt(data []byte) string {
	if e.Plain() {
		return Frozen(data)
	}
	return e.Decode(data)
}

// Encode returns the bytes, or names a character that the encoding lacks.
func (e Encoding) Encode(text string) ([]byte, error) {
	if e.crOnly {
		text = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(text)
	}
	if e.latin1 {
		for _, r := range text {
			if _, ok := charmap.Windows1252.EncodeRune(r); !ok {
				return nil, fmt.Errorf("the file is in Latin-1, which has no %q; do without it, or convert the file to UTF-8 first", r)
			}
		}
	}
	if codec := e.codec(); codec != nil {
		return codec.NewEncoder().Bytes([]byte(text))
	}
	return []byte(text), nil
}
