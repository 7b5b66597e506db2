package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sven/agent/findings"
	"sven/tools"
	"sven/tools/permission"
)

const diffGuide = `The changes follow. "+" marks an added line, "-" a removed one, and "..." a gap. Report what the changes cause or make worse, not faults that were there before. For something that was wrongly removed, report on the nearest line that remains.`

const lockFiles = "go.sum go.work.sum package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock Cargo.lock poetry.lock uv.lock " +
	"Pipfile.lock Gemfile.lock composer.lock flake.lock Package.resolved packages.lock.json"

const maxGitOutput = 16 << 20

var errLongOutput = errors.New("its output is over the limit of 16 MiB")

// Diff is the changes in a git repository.
type Diff struct {
	Subject
	// Top is the top of the work tree.
	Top string
	// Skipped names each changed file that is left out, and why.
	Skipped []string
	// Editor shows the files as they are after the changes, where that is not the work tree.
	Editor tools.Editor

	ws      *tools.Workspace
	command func(context.Context, ...string) *exec.Cmd
	// head is empty for the work tree.
	base, head string
	// patches holds each file's part of one diff, by its first line. Git reads its whole index at each run.
	patches map[string]string
}

// ReadDiff finds the uncommitted changes if ref is empty, those of a range such as A..B or A...B,
// or else all since the merge base with ref. Any pathspecs narrow them.
func ReadDiff(ctx context.Context, ws *tools.Workspace, ref string, pathspecs []string) (*Diff, error) {
	d := &Diff{Subject: Subject{Guide: diffGuide}, ws: ws, command: permission.Git(ws.Dir, ws.Places.Home)}
	top, err := d.git(ctx, "rev-parse", "--show-toplevel")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("a review of changes needs git; install it")
	} else if err != nil {
		return nil, fmt.Errorf("a review of changes must run in a git work tree: %w", err)
	}
	d.Top = top
	if err := d.resolve(ctx, ref); err != nil {
		return nil, err
	}
	if d.head != "" {
		d.Editor.Read = d.readCommitted
		d.Guide += " read_file shows files as they are after these changes. Searches and commands see the work tree, which may differ."
	}
	listing, err := d.diff(ctx, append([]string{"--raw", "-z", "--"}, pathspecs...)...)
	if err != nil {
		return nil, err
	}
	if all, err := d.patch(ctx, pathspecs); err == nil { // it may be too long
		d.patches = byHeader(all)
	}
	for fields := strings.Split(listing, "\x00"); len(fields) > 2; {
		// ":MODE MODE ID ID STATUS" is followed by a name, or for a rename by two.
		head, count := strings.Fields(fields[0]), 1
		if head[4][0] == 'R' {
			count = 2
		}
		if err := d.addTracked(ctx, head[1], fields[1:1+count]); err != nil {
			return nil, err
		}
		fields = fields[1+count:]
	}
	if d.head != "" {
		return d, nil
	}
	if len(pathspecs) == 0 {
		pathspecs = []string{":/"}
	}
	listing, err = d.git(ctx, append([]string{"ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--"}, pathspecs...)...)
	for name := range strings.SplitSeq(listing, "\x00") {
		if name != "" {
			d.addUntracked(name)
		}
	}
	return d, err
}

func (d *Diff) output(ctx context.Context, args ...string) (string, error) {
	var said strings.Builder
	git := d.command(ctx, args...)
	git.Stderr = &said
	pipe, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return "", err
	}
	output, err := io.ReadAll(io.LimitReader(pipe, maxGitOutput+1))
	_ = pipe.Close() // which ends a git that has more to say
	switch failure := git.Wait(); {
	case len(output) > maxGitOutput:
		return "", fmt.Errorf("git %s: %w", args[0], errLongOutput)
	case failure != nil:
		err = cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(said.String()), failure.Error())))
	}
	return string(output), err
}

// git is output without the last line break.
func (d *Diff) git(ctx context.Context, args ...string) (string, error) {
	output, err := d.output(ctx, args...)
	return strings.TrimSuffix(output, "\n"), err
}

func (d *Diff) diff(ctx context.Context, args ...string) (string, error) {
	// To look into a submodule's work tree, git would run that one's filters.
	fixed := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty", "--find-renames"}
	return d.git(ctx, slices.Concat(fixed, strings.Fields(d.base+" "+d.head), args)...)
}

func (d *Diff) patch(ctx context.Context, pathspecs []string) (string, error) {
	return d.diff(ctx, append([]string{"--unified=5", "--src-prefix=a/", "--dst-prefix=b/", "--submodule=short", "--"}, pathspecs...)...)
}

const fileHeader = "\ndiff --git "

// byHeader splits a diff. A file whose type has changed has two parts.
func byHeader(diff string) map[string]string {
	patches := map[string]string{}
	for _, part := range strings.Split("\n"+diff, fileHeader)[1:] {
		header, _, _ := strings.Cut(part, "\n")
		if strings.Count(header, " b/") == 1 { // or it could be that of two files
			patches[header] += fileHeader[1:] + part + "\n"
		}
	}
	return patches
}

// patchOf asks git again only for a name that a header has in quotes, or if there are no patches.
func (d *Diff) patchOf(ctx context.Context, names []string) (string, error) {
	if patch, ok := d.patches["a/"+names[0]+" b/"+names[len(names)-1]]; ok {
		return strings.TrimSuffix(patch, "\n"), nil
	}
	var pathspecs []string
	for _, name := range names {
		pathspecs = append(pathspecs, ":(top,literal)"+name, ":(top,literal,exclude)"+name+"/") // a folder may have taken a file's name
	}
	return d.patch(ctx, pathspecs)
}

func (d *Diff) resolve(ctx context.Context, ref string) (err error) {
	if ref == "" {
		d.Name = "the uncommitted changes"
		if d.base, err = d.commit(ctx, "HEAD"); err != nil { // there is no commit yet
			d.base, err = d.git(ctx, "hash-object", "-t", "tree", os.DevNull)
		}
		return err
	}
	from, to, isRange := strings.Cut(ref, "..")
	to, sinceFork := strings.CutPrefix(to, ".")
	from, to = cmp.Or(from, "HEAD"), cmp.Or(to, "HEAD")
	if d.base, err = d.commit(ctx, from); err != nil {
		return err
	}
	tip, err := d.commit(ctx, to)
	if err != nil {
		return err
	}
	if d.Name = "the changes since " + ref; isRange {
		d.Name, d.head = "the changes in "+ref, tip
	}
	// Compared directly, what only A has would look as if B had removed it.
	base, err := d.git(ctx, "merge-base", d.base, tip)
	switch {
	case err == nil:
		d.base = base
	case !isRange || sinceFork:
		return fmt.Errorf("%s and %s have no commit in common here; in a shallow clone, run git fetch --unshallow", from, to)
	}
	return nil
}

func (d *Diff) commit(ctx context.Context, name string) (string, error) {
	id, err := d.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("git knows no commit %q; name a branch, tag or commit that is fetched, or give a file with --path", name)
	}
	return id, nil
}

func (d *Diff) readCommitted(ctx context.Context, path string) (string, error) {
	name, inside := strings.CutPrefix(permission.Resolve(path), d.Top+"/")
	if !inside {
		return "", os.ErrNotExist
	}
	return d.output(ctx, "cat-file", "blob", d.head+":"+name)
}

func (d *Diff) skip(name, why string) { d.Skipped = append(d.Skipped, name+": "+why) }

// admits notes why a file is left out, if it is. A renamed one has two names.
func (d *Diff) admits(ordinary bool, names ...string) bool {
	name := names[len(names)-1]
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return d.ws.Places.Credential(filepath.Join(d.Top, name)) }):
		d.skip(name, "it may hold credentials")
	case !ordinary:
		d.skip(name, "it is a link or another repository")
	case slices.Contains(strings.Fields(lockFiles), filepath.Base(name)):
		d.skip(name, "it is a generated lock file")
	default:
		return true
	}
	return false
}

func (d *Diff) addTracked(ctx context.Context, mode string, names []string) (err error) {
	deleted := mode == "000000"
	if !d.admits(deleted || strings.HasPrefix(mode, "100"), names...) {
		return nil
	}
	patch, err := d.patchOf(ctx, names)
	name := names[len(names)-1]
	if errors.Is(err, errLongOutput) {
		d.skip(name, "its diff is over the limit of 16 MiB")
		return nil
	} else if err != nil {
		return err
	}
	e := Excerpt{Path: filepath.Join(d.Top, name), lines: parsePatch(patch)}
	switch {
	case len(e.lines) == 0 && strings.Contains(patch, "\nBinary files "):
		d.skip(name, "git takes it for binary")
		return nil
	case len(e.lines) == 0 && len(names) == 2:
		e.lines = []line{{mark: "(its content is unchanged)"}}
	case len(e.lines) == 0:
		return nil
	}
	if deleted {
		e.remark = " (deleted)"
	} else if len(names) == 2 {
		e.remark = fmt.Sprintf(" (renamed from %q)", d.ws.Show(filepath.Join(d.Top, names[0])))
	}
	// Without its text, a file only keeps its earlier findings.
	if d.head == "" {
		e.text, _ = findings.ReadDisk(e.Path)
	} else {
		text, _ := d.readCommitted(ctx, e.Path)
		e.text = []byte(text)
	}
	d.Excerpts = append(d.Excerpts, e)
	return nil
}

func (d *Diff) addUntracked(name string) {
	path := filepath.Join(d.Top, name)
	if info, err := os.Lstat(path); !d.admits(err == nil && info.Mode().IsRegular(), name) {
		return
	}
	text, err := findings.ReadDisk(path)
	if err != nil {
		d.skip(name, strings.Replace(err.Error(), path, "it", 1))
		return
	}
	e := Lines(path, text, 1, math.MaxInt)
	for i := range e.lines {
		e.lines[i].mark = "+ "
	}
	if e.remark = " (new)"; len(e.lines) > 0 {
		d.Excerpts = append(d.Excerpts, e)
	}
}

// parsePatch numbers the lines of one file's unified diff as they are after the change.
func parsePatch(patch string) (lines []line) {
	number, inHunk := 0, false
	for text := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(text, "@@ "):
			_, after, _ := strings.Cut(text, " +")
			number, _ = strconv.Atoi(after[:len(after)-len(strings.TrimLeft(after, "0123456789"))])
			if inHunk = true; len(lines) > 0 {
				lines = append(lines, line{mark: "..."})
			}
		case !inHunk, text[0] == '\\':
		case text[0] == '-':
			lines = append(lines, line{mark: "- ", text: text[1:]})
		case text[0] == '+':
			lines, number = append(lines, line{"+ ", number, text[1:]}), number+1
		case text[0] == ' ', text[0] == '\n': // diff.suppressBlankEmpty drops the space
			lines, number = append(lines, line{"  ", number, text[1:]}), number+1
		default:
			inHunk = false
		}
	}
	return lines
}
