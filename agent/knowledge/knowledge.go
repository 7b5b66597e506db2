// Package knowledge reads the documents in a project's .sven/knowledge, and finds those that its commits have outdated.
package knowledge

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sven/agent/frontmatter"
	"sven/tools/neat"
	"sven/tools/permission"
)

// Dir holds the documents, from the project's top folder.
const Dir = ".sven/knowledge"

const maxBytes = 128 << 10

// Folder is one project's documents.
type Folder struct {
	Root   string
	Places *permission.Places
	// CacheDir, if set, keeps the drift that was found until the next commit.
	CacheDir string
}

// Document is one file.
type Document struct {
	// Name is the file's, such as auth.md.
	Name, Subsystem string
	// Files are git pathspecs.
	Files []string
	// Updated is YYYY-MM-DD, or empty.
	Updated     string
	UpdatedLine int
	// Text is the whole file, with LF line ends.
	Text string

	specs []pathspec
}

// Path is the document's, from the project's top folder.
func (d Document) Path() string { return Dir + "/" + d.Name }

// Tracked reports whether the document can drift.
func (d Document) Tracked() bool { return d.Updated != "" && len(d.specs) > 0 }

func (d Document) headline() string {
	const shownFiles = 5
	line := d.Name + ": " + d.Subsystem
	if len(d.Files) > shownFiles {
		line += " (" + strings.Join(d.Files[:shownFiles], ", ") + ", …)"
	} else if len(d.Files) > 0 {
		line += " (" + strings.Join(d.Files, ", ") + ")"
	}
	return neat.Line(line)
}

// Problem is a fault on a line of a document.
type Problem struct {
	Name    string
	Line    int
	Message string
}

func (p Problem) String() string {
	return neat.Line(fmt.Sprintf("%s/%s:%d: %s", Dir, p.Name, p.Line, p.Message))
}

func texts(problems []Problem) (texts []string) {
	for _, problem := range problems {
		texts = append(texts, problem.String())
	}
	return texts
}

func isDocument(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".md") && name[0] != '.'
}

func (f Folder) names() (names []string) {
	entries, _ := os.ReadDir(filepath.Join(f.Root, Dir)) // most projects have no such folder
	for _, entry := range entries {
		if isDocument(entry.Name()) && !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Empty reports whether the folder has no Markdown file. It reads none.
func (f Folder) Empty() bool { return len(f.names()) == 0 }

// List reads the documents, in the order of their names. A file that cannot be one gives only a Problem.
func (f Folder) List() ([]Document, []Problem) { return f.list(false) }

// list with skim reads little more than the frontmatter, so Text is of no use.
func (f Folder) list(skim bool) (documents []Document, problems []Problem) {
	for _, name := range f.names() {
		d, found := f.load(name, skim)
		if problems = append(problems, found...); d.Subsystem != "" {
			documents = append(documents, d)
		}
	}
	return documents, problems
}

func (f Folder) load(name string, skim bool) (d Document, problems []Problem) {
	path, secret := f.Places.Locate(filepath.Join(f.Root, Dir, name))
	if secret {
		return Document{}, []Problem{{name, 1, "skipped: it may hold credentials, so sven does not read it"}}
	}
	err := frontmatter.Skim(func(limit int) ([]byte, error) { return frontmatter.ReadFile(path, limit, maxBytes) }, func(data []byte) bool {
		d, problems = parse(name, data)
		return skim && d.Subsystem != ""
	})
	if err != nil {
		return Document{}, []Problem{{name, 1, "skipped: " + err.Error()}}
	}
	return d, problems
}

func parse(name string, data []byte) (d Document, problems []Problem) {
	fault := func(line int, message string) { problems = append(problems, Problem{name, max(line, 1), message}) }
	text, isText := frontmatter.Decode(data)
	file, err := frontmatter.Split(text)
	fields := file.Fields()
	d = Document{Name: name, Subsystem: fields["subsystem"].Text(), UpdatedLine: fields["updated"].Line, Text: strings.ToValidUTF8(text, "\uFFFD")}
	switch {
	case !isText:
		fault(1, "skipped: it is not text; save it as UTF-8")
	case err != nil:
		fault(file.Opened, "skipped: "+err.Error())
	case d.Subsystem == "" && !strings.EqualFold(name, "README.md"):
		fault(cmp.Or(fields["subsystem"].Line, file.Opened), "skipped: it names no subsystem; start the file with `subsystem: NAME` between two --- lines")
	}
	if d.Subsystem == "" {
		return d, problems
	}
	d.Files = fields["files"].List()
	for _, written := range d.Files {
		if spec, err := parsePathspec(written); err != nil {
			fault(fields["files"].Line, err.Error())
		} else {
			d.specs = append(d.specs, spec)
		}
	}
	if written := fields["updated"].Text(); written != "" {
		if d.Updated, err = parseDay(written); err != nil {
			fault(d.UpdatedLine, err.Error())
		}
	}
	return d, problems
}
