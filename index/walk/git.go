package walk

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"sven/index/pathname"
)

// settings are the parts of git's configuration that bear on ignoring.
type settings struct {
	home         string
	excludesFile string
	ignoreCase   bool
	// rulesOnly takes nothing as tracked, and so reads no index.
	rulesOnly bool
}

func userSettings() settings {
	home := os.Getenv("HOME")
	xdg := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	s := settings{home: home, excludesFile: filepath.Join(xdg, "ignore")}
	if os.Getenv("GIT_CONFIG_NOSYSTEM") == "" {
		s.read(cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), 0)
	}
	if global := os.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		s.read(global, 0)
	} else {
		s.read(filepath.Join(xdg, "config"), 0)
		s.read(filepath.Join(home, ".gitconfig"), 0)
	}
	return s
}

// read applies a git config file, and those that it includes without a condition.
func (s *settings) read(path string, depth int) {
	const maxIncludeDepth = 3
	var section string
	for line := range strings.Lines(readFile(path, 0)) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, value, assigned := strings.Cut(line, "=")
		value = pathname.ExpandHome(s.home, configValue(value))
		switch strings.ToLower(section + "." + strings.TrimSpace(key)) {
		case "core.excludesfile":
			s.excludesFile = value
		case "core.ignorecase":
			s.ignoreCase = !assigned || slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
		case "include.path":
			if depth < maxIncludeDepth {
				s.read(pathname.From(filepath.Dir(path), value), depth+1)
			}
		}
	}
}

// configValue takes the quotes and the comment off a value.
func configValue(text string) string {
	parts := strings.Split(text, `"`)
	for i := 0; i < len(parts); i += 2 {
		if at := strings.IndexAny(parts[i], "#;"); at >= 0 {
			parts = append(parts[:i], parts[i][:at])
		}
	}
	return strings.TrimSpace(strings.Join(parts, ""))
}

// readFile returns the text of a regular file. As for git, one that cannot be read says nothing.
func readFile(path string, flags int) string {
	const maxSize = 4 << 20
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|flags, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxSize))
	return strings.TrimPrefix(string(data), "\uFEFF")
}
