package app

import (
	"path/filepath"
	"runtime"

	"sven/cmd/internal/saved"
)

// Saved gives the saved chats, with those that the Rust sven left in the system's data folder.
func (a *App) Saved() saved.Chats {
	chats := saved.Chats{Engine: a.Engine, DataDirs: []string{a.dataDir}}
	if dir := filepath.Join(a.home, "Library", "Application Support", "sven"); runtime.GOOS == "darwin" && dir != a.dataDir {
		chats.DataDirs = append(chats.DataDirs, dir)
	}
	return chats
}

// ChatHistory is the file of the messages that were typed in the line chat.
func (a *App) ChatHistory() string { return filepath.Join(a.dataDir, "chat-history") }
