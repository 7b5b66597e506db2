package tools

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"sven/index"
	"sven/index/pathname"
	"sven/tools/permission"
)

// Workspace is where one conversation's tools work.
type Workspace struct {
	// Dir is the absolute working directory.
	Dir    string
	Places *permission.Places
	// Secrets masks the values that must not reach the model.
	Secrets *permission.Secrets
	// Environ is the environment for commands, already rid of secrets.
	Environ []string
	Editor  Editor
	// Index is that of the project.
	Index *index.Index
	// Unsaved returns, by real path, the text of the buffers that are known to differ from the disk.
	// The editor is also asked about the files that a search names. It may be nil.
	Unsaved func(ctx context.Context, also ...string) map[string]string
	// OutputLimit is the size in bytes at which the gate cuts a result. A tool
	// that can page stays below it.
	OutputLimit int
	// ReadLimit, if it is larger, takes its place for a read that names its number of lines.
	ReadLimit int
	// Buffers is the file tools' record of which editor buffers lag the disk. Subagents share it.
	Buffers *sync.Map

	seen sync.Map // path to digest
	// wary counts a file that was never seen as changed since, so that it is read before it is replaced.
	wary bool
}

// Branch returns a subagent's workspace, which has seen nothing yet. Any file may be another's fresh work.
func (w *Workspace) Branch(dir string, outputLimit int) *Workspace {
	return &Workspace{
		Dir: dir, Places: w.Places, Secrets: w.Secrets, Environ: w.Environ, Editor: w.Editor, Index: w.Index,
		OutputLimit: outputLimit, Buffers: w.Buffers, wary: true,
	}
}

// Editor reaches an editor's buffers, which outrank the disk. Any function may be nil, but Write needs Read.
type Editor struct {
	Read  func(ctx context.Context, path string) (string, error)
	Write func(ctx context.Context, path, text string) error
	// Modified lists the files whose buffers have unsaved changes.
	Modified func(ctx context.Context) []string
}

// Version identifies a file's content. An empty Digest means that the file is gone.
type Version struct {
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// Abs resolves a path as the model wrote it. It does not follow links.
func (w *Workspace) Abs(path string) string {
	return filepath.Clean(pathname.From(w.Dir, pathname.ExpandHome(w.Places.Home, LocalPath(path))))
}

// LocalPath is the path of a file URI on this machine. Any other text stays as it is.
func LocalPath(text string) string {
	if strings.HasPrefix(text, "file:/") {
		if uri, err := url.Parse(text); err == nil && cmp.Or(uri.Host, "localhost") == "localhost" {
			return uri.Path
		}
	}
	return text
}

// Show shortens an absolute path that lies in the working directory.
func (w *Workspace) Show(path string) string {
	if short := pathname.Short(path, w.Dir); short != path {
		return short
	}
	return pathname.Short(path, permission.Resolve(w.Dir))
}

// Seen returns the digest of the file as the model last knew it.
func (w *Workspace) Seen(path string) (digest string, known bool) {
	stored, found := w.seen.Load(path)
	if !found && w.wary {
		return "unread", true
	}
	digest, _ = stored.(string)
	return digest, digest != ""
}

// Saw records versions that the model now knows.
func (w *Workspace) Saw(versions ...Version) {
	for _, version := range versions {
		w.seen.Store(version.Path, version.Digest)
	}
}

// Forget drops what Saw recorded, for a conversation that was rewound.
func (w *Workspace) Forget() { w.seen.Clear() }
