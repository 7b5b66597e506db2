// Package saved finds chats by name: stored ones, the Rust sven's files, and any other file.
package saved

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sven/agent"
	"sven/agent/history"
	"sven/agent/store"
	"sven/tools/permission"
)

// Chats are a user's saved chats.
type Chats struct {
	Engine *agent.Engine
	// DataDirs may hold the Rust sven's history and chats folders.
	DataDirs []string
}

// Chat is a stored conversation, or else a file that has not been imported as it now is.
type Chat struct {
	// Stored has no ID for such a file, but it has a Source.
	Stored store.Conversation
	// file is what the source holds, unless it is Unreadable.
	file       history.Chat
	Unreadable error
}

// ID is the stored chat's, or else the file's stem.
func (c Chat) ID() string { return cmp.Or(c.Stored.ID, stem(c.Stored.Source.Path)) }

// Find takes an ID, the start of only one, or a file's path. An ID is a stored chat's, or the stem of one of the Rust sven's files.
func (c Chats) Find(name string) (Chat, error) {
	if name = strings.TrimSpace(name); name == "" {
		return Chat{}, store.ErrNotFound
	}
	if strings.Contains(name, "/") {
		return c.File(name)
	}
	stored, err := c.Engine.Store.Find(name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return Chat{}, fmt.Errorf("%s: %w", name, err)
	}
	var paths []string
	for _, path := range c.OldFiles() {
		if strings.EqualFold(stem(path), name) && stored.ID != name {
			return c.File(path)
		}
		if strings.HasPrefix(strings.ToLower(filepath.Base(path)), strings.ToLower(name)) {
			paths = append(paths, path)
		}
	}
	switch info, missing := os.Stat(name); {
	case err == nil && (paths == nil || stored.ID == name):
		return Chat{Stored: stored}, nil
	case err == nil || len(paths) > 1:
		return Chat{}, fmt.Errorf("%s: %w", name, store.ErrAmbiguous)
	case len(paths) == 1:
		return c.File(paths[0])
	case missing == nil && !info.IsDir():
		return c.File(name)
	default:
		return Chat{}, fmt.Errorf("%s: there is no such conversation or file; `sven chats --all` lists the IDs", name)
	}
}

// File is Find for a path.
func (c Chats) File(path string) (chat Chat, err error) {
	if _, err := os.Stat(path); err != nil {
		return chat, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return chat, err
	}
	chat.Stored.Source.Path = permission.Resolve(absolute)
	if chat.file, chat.Unreadable = history.ReadFile(path, history.Plain); chat.Unreadable != nil {
		return chat, nil //nolint:nilerr // such a file can still be listed and deleted
	}
	return c.Of(chat.Stored.Source.Path, chat.file)
}

// Of is File for a chat that has been read already, from a source of any kind.
func (c Chats) Of(source string, said history.Chat) (Chat, error) {
	chat := Chat{file: said}
	chat.Stored.Source.Path = source
	var err error
	if chat.Stored.Source.Digest, err = digestOf(said.Records); err != nil {
		return chat, err
	}
	stored, err := c.Engine.Store.Imported(chat.Stored.Source)
	if errors.Is(err, store.ErrNotFound) {
		return chat, nil
	}
	return Chat{Stored: stored}, err
}

// digestOf takes only the messages, so that neither a new date nor other line ends make a new chat.
func digestOf(records []history.Record) (string, error) {
	digest := sha256.New()
	err := history.Write(digest, history.JSONL, history.Chat{Records: records})
	return hex.EncodeToString(digest.Sum(nil)), err
}

// Read returns what was said.
func (c Chats) Read(chat Chat) (history.Chat, error) {
	if chat.Stored.ID == "" {
		return chat.file, chat.Unreadable
	}
	return c.Engine.Export(chat.Stored.ID)
}

// Store returns the chat as a stored conversation. A file is imported into the folder dir, and stays as it is.
func (c Chats) Store(chat Chat, dir string) (store.Conversation, error) {
	if chat.Stored.ID != "" || chat.Unreadable != nil {
		return chat.Stored, chat.Unreadable
	}
	return c.Engine.Import(dir, chat.file, chat.Stored.Source)
}

// Delete erases a chat. That takes along the Rust sven's file of it, which would be listed again, but no other file.
func (c Chats) Delete(chat Chat) error {
	id, source := chat.Stored.ID, chat.Stored.Source
	isOld := slices.ContainsFunc(c.OldFiles(), func(path string) bool { return permission.Resolve(path) == source.Path })
	if id == "" && !isOld {
		return fmt.Errorf("%s is a file of your own, and no saved chat; sven leaves it alone", source.Path)
	}
	if isOld {
		now, err := c.File(source.Path)
		isOld = err == nil && now.Stored.ID == id // a file that has changed since is another chat
	}
	if id != "" {
		if err := c.Engine.Delete(id); err != nil {
			return err
		}
	}
	if isOld {
		return os.Remove(source.Path)
	}
	return nil
}

// OldFiles lists the Rust sven's chats.
func (c Chats) OldFiles() (paths []string) {
	for _, dir := range c.DataDirs {
		for folder, format := range map[string]history.Format{"history": history.Markdown, "chats": history.YAML} {
			entries, _ := os.ReadDir(filepath.Join(dir, folder)) // most users have neither
			for _, entry := range entries {
				if entry.Type().IsRegular() && entry.Name()[0] != '.' && history.FormatOf(entry.Name()) == format {
					paths = append(paths, filepath.Join(dir, folder, entry.Name()))
				}
			}
		}
	}
	return paths
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
