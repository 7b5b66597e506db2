package headless

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"sven/agent/history"
	"sven/index/charset"
	"sven/tools/permission"
	"sven/tools/whole"
)

// maxLabelBytes leaves room within a file name's 255 bytes, also for the temporary one.
const maxLabelBytes = 160

// Files are where a run is saved, beside the store. Those that are empty are not written.
type Files struct {
	// LastMessage gets the model's last text, and the folder Artifacts a file for each step.
	LastMessage, Artifacts string
	// JSONL, YAML and Trace get the whole conversation.
	JSONL, YAML, Trace string
	TraceFormat        history.Format
	// Conversation is the Markdown file that the History, or the resumed conversation, came from. What is new is added to it.
	Conversation string

	// streams are those of them that are pipes or devices.
	streams []string
}

// prepare finds a file that cannot be written before anything is spent. It also settles where links
// lead, so that one that a command plants later cannot make sven write elsewhere.
func (f *Files) prepare() error {
	var taken []string
	for _, path := range []*string{&f.LastMessage, &f.JSONL, &f.YAML, &f.Trace, &f.Conversation, &f.Artifacts} {
		if *path == "" {
			continue
		}
		if path != &f.Artifacts && isStream(*path) {
			f.streams = append(f.streams, *path)
			continue
		}
		given := *path
		absolute, err := filepath.Abs(given)
		if err != nil {
			return err
		}
		if *path = permission.Resolve(absolute); slices.Contains(taken, *path) {
			return fmt.Errorf("%s is named for two outputs; give each a file of its own", given)
		}
		file := *path
		if taken = append(taken, file); path == &f.Artifacts {
			file = filepath.Join(file, "conversation.md")
		}
		if err := checkWritable(file); err != nil {
			return fmt.Errorf("cannot write %s: %w", given, err)
		}
	}
	return nil
}

func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New("it is a folder")
	} else if err == nil {
		return unix.Access(path, unix.W_OK)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return unix.Access(filepath.Dir(path), unix.W_OK)
}

// isStream is true of a pipe or a device, which cannot be replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/") || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// replace writes a file in one step. Its path must hold no link, and one in the file's own place is replaced.
func replace(path string, data []byte) error {
	dir := filepath.Dir(path)
	if permission.Resolve(dir) != dir {
		return fmt.Errorf("%s has become a symbolic link during the run", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	err := renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(dir))
	if errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EROFS) || errors.Is(err, os.ErrPermission) {
		// A file that is mounted into a container, or is in a read-only folder, can only be written in place.
		if inPlace := whole.Overwrite(path, data); !errors.Is(inPlace, os.ErrNotExist) {
			return inPlace
		}
	}
	return err
}

func appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// save writes the files, unless the run has added nothing to the conversation. One failure costs no other file.
func (r *run) save(finished bool) (failures error) {
	var last string
	var all, added []history.Record
	for _, s := range r.steps {
		if all, last = append(all, s.Records...), cmp.Or(s.Last, last); !s.restored {
			added = append(added, s.Records...)
		}
	}
	put := func(path string, content func() ([]byte, error)) bool {
		if path == "" {
			return false
		}
		data, err := content()
		if err == nil && slices.Contains(r.Files.streams, path) {
			err = UnlessStalled(r.ctx.Done(), func() error { return appendTo(path, data) })
		} else if err == nil {
			err = replace(path, data)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot write %s: %w", path, err))
		}
		return err == nil
	}
	if finished || last != "" && r.Schema == nil {
		put(r.Files.LastMessage, func() ([]byte, error) { return []byte(last), nil })
	}
	if len(added) == 0 {
		return failures
	}
	whole := func(format history.Format) func() ([]byte, error) {
		return func() ([]byte, error) {
			chat, err := r.wholeChat(added)
			if err != nil {
				return nil, err
			}
			return encode(format, chat)
		}
	}
	if put(r.Files.JSONL, whole(history.JSONL)) {
		r.client.tag("jsonl", "Saved to %s", r.Files.JSONL)
	}
	if put(r.Files.YAML, whole(history.YAML)) {
		r.client.tag("chat", "Saved to %s", r.Files.YAML)
	}
	put(r.Files.Trace, whole(r.Files.TraceFormat))
	if r.pending {
		added = added[1:] // the file has it
	}
	if len(added) > 0 {
		put(r.Files.Conversation, func() ([]byte, error) { return extended(r.Files.Conversation, added) })
	}
	if dir := r.Files.Artifacts; dir != "" {
		put(filepath.Join(dir, "conversation.md"), func() ([]byte, error) { return markdown(r.title(), all) })
		for _, s := range r.steps {
			if len(s.Records) > 0 {
				put(filepath.Join(dir, artifactName(s)), func() ([]byte, error) { return markdown("", s.Records) })
			}
		}
	}
	return failures
}

// wholeChat is the conversation as files get it: the History as it was given, under the system prompt that was used.
func (r *run) wholeChat(added []history.Record) (history.Chat, error) {
	own, err := r.engine.Export(r.session.ID)
	system := slices.DeleteFunc(own.Records, func(record history.Record) bool { return record.Kind != history.System })
	head := r.History.Head
	head.ID, head.Title, head.Status = cmp.Or(head.ID, own.ID), cmp.Or(head.Title, r.title(), own.Title), cmp.Or(head.Status, own.Status)
	head.Model, head.Mode = r.client.told.Model, string(r.client.told.Mode)
	head.Created, head.Updated = cmp.Or(head.Created, own.Created), time.Now()
	return history.Chat{Head: head, Records: slices.Concat(system, r.earlier, added)}, err
}

func encode(format history.Format, chat history.Chat) ([]byte, error) {
	var text bytes.Buffer
	err := history.Write(&text, format, chat)
	return text.Bytes(), err
}

func markdown(title string, records []history.Record) ([]byte, error) {
	return encode(history.Markdown, history.Chat{Head: history.Head{Title: title}, Records: records})
}

// extended returns a conversation file as it now is, followed by records in its own encoding and line ends.
func extended(path string, records []history.Record) ([]byte, error) {
	old, found := readRegular(path)
	if !found {
		return nil, errors.New("it is no longer a file that can be read")
	}
	addition, err := markdown("", records)
	if err != nil {
		return nil, err
	}
	encoding, _ := charset.Detect(old, true)
	text, lineEnd := encoding.Decode(old[len(encoding.BOM):]), "\n"
	if strings.Contains(text, "\r\n") {
		lineEnd = "\r\n"
	}
	gap := ""
	for end := text[max(0, len(text)-2*len(lineEnd)):]; !strings.HasSuffix(end+gap, lineEnd+lineEnd); {
		gap += lineEnd
	}
	addition, err = encoding.Encode(gap + strings.ReplaceAll(string(addition), "\n", lineEnd))
	return slices.Concat(old, addition), err
}

func artifactName(s *step) string {
	label := strings.Map(func(r rune) rune {
		if r == '-' || unicode.IsLetter(r) || unicode.IsNumber(r) {
			return r
		}
		return '_'
	}, cmp.Or(s.Label, "step"))
	return fmt.Sprintf("%02d-%s.md", s.index, strings.ToValidUTF8(label[:min(len(label), maxLabelBytes)], ""))
}
