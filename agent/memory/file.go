// Package memory keeps what sven knows from one conversation to the next: MEMORY.md, USER.md and SOUL.md,
// and a record of each write, by which it can be taken back.
package memory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"sven/index/charset"
	"sven/tools/files"
	"sven/tools/neat"
	"sven/tools/whole"
)

const (
	separator = "§"
	joint     = "\n" + separator + "\n"
	// maxFile is the size in bytes past which a file is neither read nor changed.
	maxFile = 4 << 20
)

// Target names a file of entries.
type Target string

// Notes are about the user's machines and projects, and User is about the person.
const (
	Notes Target = "memory"
	User  Target = "user"
)

// File is the name of the target's file.
func (t Target) File() string { return strings.ToUpper(string(t)) + ".md" }

// Plain makes entries of another program's texts, less what the user would not see. One NUL would spoil the whole file.
func Plain(texts []string) []string {
	return split(strings.Map(func(r rune) rune {
		if isHidden(r) {
			return -1
		}
		return r
	}, neat.UnixLines(strings.Join(texts, joint))))
}

// Pair is the entry that stands for a key and its value in the Rust sven's store.
func Pair(key, value string) string { return strings.TrimSpace(key) + ": " + value }

func split(text string) (entries []string) {
	start, at := 0, 0
	keep := func() {
		if entry := strings.TrimSpace(text[start:at]); entry != "" {
			entries = append(entries, entry)
		}
	}
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == separator {
			keep()
			start = at + len(line)
		}
		at += len(line)
	}
	keep()
	return entries
}

// Size is what entries count for against a limit, in characters.
func Size(entries []string) int { return utf8.RuneCountInString(strings.Join(entries, joint)) }

// style is how the user's editor saved a file.
type style struct {
	charset.Encoding
	crlf bool
}

func decode(data []byte) (string, style, error) {
	encoding, isText := charset.Detect(data, true)
	if !isText {
		return "", style{}, errors.New("it is not text; save it as UTF-8")
	}
	text := encoding.Decode(data[len(encoding.BOM):])
	return neat.UnixLines(text), style{encoding, strings.Contains(text, "\r\n")}, nil
}

func (s style) encode(text string) []byte {
	if s.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	data, err := s.Encode(text)
	if err != nil { // Latin-1 lacks a character
		return []byte(text)
	}
	return append([]byte(s.BOM), data...)
}

// locate finds a file in any letter case.
func locate(dir, name string) string {
	entries, _ := os.ReadDir(dir) // then it holds no file
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) { // capitals sort first
			return filepath.Join(dir, entry.Name())
		}
	}
	return filepath.Join(dir, name)
}

// read takes a missing file for an empty one.
func read(path string) (text string, saved style, err error) {
	data, err := whole.Read(path, maxFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", style{}, nil
	case errors.Is(err, whole.ErrTooLarge):
		err = fmt.Errorf("%w; shorten it", err)
	case err == nil:
		text, saved, err = decode(data)
	}
	if err != nil {
		err = fmt.Errorf("cannot read %s: %w", path, err)
	}
	return text, saved, err
}

func write(path string, entries []string, saved style) error {
	var data []byte
	if len(entries) > 0 {
		data = saved.encode(strings.Join(entries, joint) + "\n")
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 { // a rename would not notice
		return fmt.Errorf("%s is read-only, and was not changed", path)
	}
	if err := files.Put(path, data, 0o600); err != nil {
		return fmt.Errorf("%s was not changed: %w", path, err)
	}
	return nil
}
