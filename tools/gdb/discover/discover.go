// Package discover finds a project's debug server, firmware and SVD file. It only reads, and runs nothing.
package discover

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sven/index/charset"
	"sven/index/pathname"
	"sven/tools/neat"
	"sven/tools/whole"
)

// Server is a command that starts a GDB server.
type Server struct {
	// Command is the program and its arguments, for no shell.
	Command []string
	// Dir is the folder to run it in; empty means any.
	Dir string
	// Port is where it will listen for GDB or, if it is OverStdio, where the project's own command would.
	Port int
	// Source is the file that it came from, relative to the project.
	Source string
}

// File is an absolute path, and the project file that named it; Source is empty if a search found it.
type File struct{ Path, Source string }

// clue is what a file, or one configuration in it, says about debugging. Any part may be missing.
type clue struct {
	source, dir, elf, svd string
	server                []string
	// guess is true for a server that the file only implies, as by naming a chip. One that any file spells out goes first.
	guess bool
	// foreign is a kind of server that it names, for which sven has no command.
	foreign string
	// fault is why the file could not be read.
	fault error
}

const (
	// unknown stands in for text that only running something could give, such as $(shell ...).
	unknown = "\ue000"
	// theELF stands in a command for the project's program.
	theELF = "\ue001"

	maxFileBytes = 4 << 20
	// maxKeyedBytes is for YAML and TOML, whose parsers take far more than linear time or memory.
	maxKeyedBytes = 256 << 10
)

// reader gives the clues in the text of a file, whose path is absolute.
type reader func(root, file, text string) ([]clue, error)

// survey reads the project's files, and gives their clues with the best first.
func survey(root string) (clues []clue) {
	for _, source := range []struct {
		patterns string
		read     reader
	}{
		{".gdbinit", readGDBInit},
		{".vscode/launch.json debugging/launch.json", readLaunch},
		{"openocd.cfg", readOpenOCD},
		{"platformio.ini", readPlatformIO},
		{makefiles, readMakefile},
		{"build*/zephyr/runners.yaml build*/*/zephyr/runners.yaml", readRunners},
		{"board.cmake boards/*/board.cmake boards/*/*/board.cmake", readBoard},
		{".cargo/config.toml .cargo/config Embed.toml", readCargo},
		{"*.ioc", readCube},
		{"CMakeLists.txt Cargo.toml", readChipName},
	} {
		for _, file := range glob(root, source.patterns) {
			text, err := read(file)
			var found []clue
			if err == nil {
				found, err = source.read(root, file, text)
			}
			if err != nil {
				found = []clue{{fault: err}}
			}
			for _, each := range found {
				each.source, _ = filepath.Rel(root, file)
				each.dir = cmp.Or(resolve(root, each.dir), root)
				each.elf, each.svd = resolve(each.dir, each.elf), resolve(each.dir, each.svd)
				clues = append(clues, each)
			}
		}
	}
	slices.SortStableFunc(clues, func(a, b clue) int { return a.rank() - b.rank() })
	return clues
}

func (c clue) rank() int {
	switch {
	case c.guess:
		return 2
	case c.server == nil && c.fault == nil || c.unresolved():
		return 1
	}
	return 0
}

func (c clue) unresolved() bool { return strings.Contains(strings.Join(c.server, ""), unknown) }

// FindServer gives the server that the project's files describe. Its error says where it looked and what to do.
func FindServer(root string) (Server, error) {
	clues := survey(root)
	for _, c := range clues {
		switch {
		case c.fault != nil:
			return Server{}, fmt.Errorf("cannot read %s: %w; mend it, or give the server's command", c.source, c.fault)
		case c.unresolved():
			return Server{}, fmt.Errorf("the server in %s needs values that only make or the editor can work out, at each ? in: %s; give the command in full",
				c.source, strings.NewReplacer(unknown, "?", theELF, "ELF").Replace(strings.Join(c.server, " ")))
		case c.server == nil:
			continue
		}
		command := onLoopback(c.server)
		if at := slices.Index(command, theELF); at >= 0 {
			elf, err := findELF(root, clues)
			if err != nil {
				return Server{}, err
			}
			command[at] = elf.Path
		}
		return Server{Command: command, Dir: c.dir, Port: cmp.Or(Port(c.dir, command), Port(c.dir, c.server)), Source: c.source}, nil
	}
	if at := slices.IndexFunc(clues, func(c clue) bool { return c.foreign != "" }); at >= 0 {
		return Server{}, fmt.Errorf("%s has the servertype %q, for which sven has no command; give the command, or start the server and connect to it",
			clues[at].source, clues[at].foreign)
	}
	return Server{}, errors.New("no debug server is described in .gdbinit, launch.json, openocd.cfg, platformio.ini, the Makefile, " +
		"or Zephyr, Cargo, STM32CubeMX or CMake files; give the server's command, or the chip as target for a J-Link")
}

// glob gives the regular files under root that match any of the patterns, which spaces part.
func glob(root, patterns string) (files []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		names, _ := fs.Glob(os.DirFS(root), pattern)
		for _, name := range names {
			if file := filepath.Join(root, name); isFile(file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// read gives a file's text with LF line ends, however it was saved.
func read(file string) (string, error) {
	data, err := whole.Read(file, maxFileBytes)
	if len(data) > maxKeyedBytes && (filepath.Ext(file) == ".yaml" || filepath.Ext(file) == ".toml" || strings.HasSuffix(file, "/.cargo/config")) {
		return "", fmt.Errorf("%w of %d KiB", whole.ErrTooLarge, maxKeyedBytes>>10)
	}
	text, _ := charset.Text(data)
	return neat.UnixLines(text), err
}

// badSyntax quotes none of the file, which may be a link to a secret.
func badSyntax(line int) error { return fmt.Errorf("its syntax is wrong at line %d", line) }

// resolve makes a path absolute, or empty if it is not known. Projects from Windows write backslashes.
func resolve(dir, path string) string {
	path = strings.ReplaceAll(path, `\`, "/")
	if path == "" || strings.Contains(path, unknown) {
		return ""
	}
	return filepath.Clean(pathname.From(dir, path))
}

// folderVariable gives an environment variable only if it names a folder, so that no project can copy a secret into a command.
func folderVariable(name, otherwise string) string {
	value := os.Getenv(name)
	if pathname.IsDir(value) && filepath.IsAbs(value) {
		return value
	}
	return otherwise
}
