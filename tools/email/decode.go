package email

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"io"
	"mime"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"sven/tools/neat"
)

// lookup gives nil for a label that says nothing. It adds those that mail has and the web has not.
func lookup(label string) encoding.Encoding {
	switch label = strings.ToLower(label); label {
	case "us-ascii":
		return nil
	case "cp437", "ibm437":
		return charmap.CodePage437
	case "cp850", "ibm850":
		return charmap.CodePage850
	case "cp932":
		label = "shift_jis"
	case "cp936":
		label = "gbk"
	case "cp949":
		label = "euc-kr"
	case "cp950":
		label = "big5"
	}
	if found, name := charset.Lookup(label); name != "replacement" {
		return found
	}
	return nil
}

// toText decodes by a character set's label. Mail that has none, or a wrong "us-ascii", is mostly UTF-8.
func toText(data []byte, label string) string {
	set := lookup(label)
	if set == nil {
		if utf8.Valid(data) {
			return string(data)
		}
		set, _, _ = charset.DetermineEncoding(data, "")
	}
	text, _ := set.NewDecoder().Bytes(data) // decoders replace what is invalid
	return strings.ToValidUTF8(string(text), "\ufffd")
}

func wordDecoder() *mime.WordDecoder {
	return &mime.WordDecoder{CharsetReader: func(label string, input io.Reader) (io.Reader, error) {
		data, err := io.ReadAll(input)
		return strings.NewReader(toText(data, label)), err
	}}
}

var base64Word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`=\?[\w-]+\?[bB]\?[A-Za-z0-9+/]+\?=`) })

// decodeWords gives a field's value as one line of text.
func decodeWords(value string) string {
	value = base64Word().ReplaceAllStringFunc(value, func(word string) string { // some senders leave the padding out
		word = strings.TrimSuffix(word, "?=")
		size := len(word) - strings.LastIndexByte(word, '?') - 1
		return word + strings.Repeat("=", -size&3) + "?="
	})
	text, _ := wordDecoder().DecodeHeader(value) // only an unknown character set fails, and toText knows none such
	return neat.Line(strings.ToValidUTF8(text, "\ufffd"))
}

// decodeTransfer also returns what came before a fault.
func decodeTransfer(name string, body []byte) (data []byte, err error) {
	switch strings.ToLower(name) {
	case "base64":
		if bytes.Contains(body, []byte(" ")) { // ReplaceAll copies even if there is none
			body = bytes.ReplaceAll(body, []byte(" "), nil)
		}
		for run := range bytes.SplitSeq(body, []byte("=")) { // some senders pad each line
			if data, err = base64.RawStdEncoding.AppendDecode(data, bytes.TrimSpace(run)); err != nil {
				break
			}
		}
		return data, err
	case "quoted-printable":
		return unquote(body), nil
	}
	return body, nil
}

// unquote keeps what is no escape, as RFC 2045 advises. Package quotedprintable gives up at one stray byte.
func unquote(body []byte) []byte {
	data := make([]byte, 0, len(body))
	for {
		plain, rest, found := bytes.Cut(body, []byte("="))
		if data = append(data, plain...); !found {
			return data
		}
		if next := bytes.TrimLeft(rest, " \t\r"); len(next) == 0 || next[0] == '\n' {
			body = bytes.TrimPrefix(next, []byte("\n"))
		} else if more, err := hex.AppendDecode(data, rest[:min(len(rest), 2)]); err == nil {
			data, body = more, rest[2:]
		} else {
			data, body = append(data, '='), rest
		}
	}
}
