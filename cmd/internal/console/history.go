package console

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"sven/tools/whole"
)

// A history file past maxHistory is cut to its newer half. An entry past maxEntry is not saved.
const (
	maxHistory = 1 << 20
	maxEntry   = 64 << 10
)

// history holds earlier messages, oldest first. Its file has one on each line, quoted.
type history struct {
	path    string
	entries []string
	loaded  bool
	// back counts the steps from the draft, which waits in held.
	back int
	held string
}

func (h *history) load() error {
	if h.loaded {
		return nil
	}
	h.loaded = true
	data, err := os.ReadFile(h.path)
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return strings.ContainsRune("\n\r\ufeff", r) }) {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			h.entries = append(h.entries, entry)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// add keeps an entry that starts with a space out of the file, as shells do.
func (h *history) add(entry string) error {
	err := h.load()
	h.back, h.held = 0, ""
	if strings.TrimSpace(entry) == "" || slices.Contains(h.entries[max(0, len(h.entries)-1):], entry) {
		return err
	}
	h.entries = append(h.entries, entry)
	if err != nil || entry[0] == ' ' || len(entry) > maxEntry {
		return err
	}
	return h.save(strconv.Quote(entry) + "\n")
}

func (h *history) save(line string) error {
	unlock, err := whole.Lock(h.path)
	if err != nil {
		return err
	}
	defer unlock()
	file, err := os.OpenFile(h.path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	last := make([]byte, 1)
	if _, err := file.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' { // as an editor or a full disk may leave it
		line = "\n" + line
	}
	if info.Size() > maxHistory {
		data, err := os.ReadFile(h.path)
		if err != nil {
			return err
		}
		_, newer, _ := strings.Cut(string(data[max(0, len(data)-maxHistory/2):]), "\n")
		if line, err = newer+line, file.Truncate(0); err != nil {
			return err
		}
	}
	_, err = file.WriteString(line)
	return err
}

// recall goes back or forth by a step to the next entry, or with search to the next that holds the draft.
func (h *history) recall(shown string, step int, search bool) string {
	if h.back == 0 {
		h.held = shown
	}
	for back := h.back + step; back >= 0 && back <= len(h.entries); back += step {
		if back == 0 {
			h.back = 0
			return h.held
		}
		entry := h.entries[len(h.entries)-back]
		if entry != shown && (!search || strings.Contains(strings.ToLower(entry), strings.ToLower(h.held))) {
			h.back = back
			return entry
		}
	}
	return shown
}
