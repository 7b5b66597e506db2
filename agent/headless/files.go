package headless

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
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

// content writes a file's bytes, of which there may be too many to gather first.
type content func(io.Writer) error

func plain(text string) content {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, text)
		return err
	}
}

func markdown(title string, records []history.Record) content {
	return func(to io.Writer) error {
		return history.Write(to, history.Markdown, history.Chat{Head: history.Head{Title: title}, Records: records})
	}
}

// replace writes a file in one step. Its path must hold no link, and one in the file's own place is replaced.
func replace(path string, write content) error {
	dir := filepath.Dir(path)
	if permission.Resolve(dir) != dir {
		return fmt.Errorf("%s has become a symbolic link during the run", dir)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	err := renameOver(path, write)
	if errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EROFS) || errors.Is(err, os.ErrPermission) {
		// A file that is mounted into a container, or is in a read-only folder, can only be written in place.
		var data bytes.Buffer
		if err := write(&data); err != nil {
			return err
		}
		if inPlace := whole.Overwrite(path, data.Bytes()); !errors.Is(inPlace, os.ErrNotExist) {
			return inPlace
		}
	}
	return err
}

func renameOver(path string, write content) error {
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // at worst a temporary file stays
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func appendTo(path string, write content) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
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
	put := func(path string, write content) bool {
		var err error
		switch {
		case path == "":
			return false
		case slices.Contains(r.Files.streams, path):
			err = UnlessStalled(r.ctx.Done(), func() error { return appendTo(path, write) })
		default:
			err = replace(path, write)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot write %s: %w", path, err))
		}
		return err == nil
	}
	if finished || last != "" && r.Schema == nil {
		put(r.Files.LastMessage, plain(last))
	}
	if len(added) == 0 {
		return failures
	}
	whole := func(format history.Format) content {
		return func(to io.Writer) error {
			chat, err := r.wholeChat(added)
			if err != nil {
				return err
			}
			return history.Write(to, format, chat)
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
		put(r.Files.Conversation, func(to io.Writer) error { return extend(to, r.Files.Conversation, added) })
	}
	if dir := r.Files.Artifacts; dir != "" {
		put(filepath.Join(dir, "conversation.md"), markdown(r.title(), all))
		for _, s := range r.steps {
			if len(s.Records) > 0 {
				put(filepath.Join(dir, artifactName(s)), markdown("", s.Records))
			}
		}
	}
	return failures
}

// wholeChat is the conversation as files get it: the History as it was given, under the system prompt that was used.
func (r *run) wholeChat(added []history.Record) (history.Chat, error) {
	own, err := r.session.Heading()
	head := r.History.Head
	head.ID, head.Title, head.Status = cmp.Or(head.ID, own.ID), cmp.Or(head.Title, r.title(), own.Title), cmp.Or(head.Status, own.Status)
	head.Model, head.Mode = r.client.told.Model, string(r.client.told.Mode)
	head.Created, head.Updated = cmp.Or(head.Created, own.Created), time.Now()
	return history.Chat{Head: head, Records: slices.Concat(own.Records, r.earlier, added)}, err
}

// extend writes a conversation file as it now is, followed by records in its own encoding and line ends.
func extend(to io.Writer, path string, records []history.Record) error {
	old, found := readRegular(path)
	if !found {
		return errors.New("it is no longer a file that can be read")
	}
	var addition strings.Builder
	if err := markdown("", records)(&addition); err != nil {
		return err
	}
	encoding, _ := charset.Detect(old, true)
	text, lineEnd := encoding.Adopt(old[len(encoding.BOM):]), "\n"
	if strings.Contains(text, "\r\n") {
		lineEnd = "\r\n"
	}
	gap := ""
	for end := text[max(0, len(text)-2*len(lineEnd)):]; !strings.HasSuffix(end+gap, lineEnd+lineEnd); {
		gap += lineEnd
	}
	encoded, err := encoding.Encode(gap + strings.ReplaceAll(addition.String(), "\n", lineEnd))
	if err == nil {
		_, err = io.Copy(to, io.MultiReader(bytes.NewReader(old), bytes.NewReader(encoded)))
	}
	return err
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
