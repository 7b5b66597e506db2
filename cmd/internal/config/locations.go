package config

import (
	"path/filepath"
	"runtime"
	"slices"

	"sven/index/pathname"
)

// UserFiles lists every path of the system's and the user's layers, of the stored keys and of the node's settings, existing or not.
func UserFiles(source Source) []string {
	return slices.Concat(systemFiles(), source.configFiles(), source.secretsFiles(), source.nodeFiles())
}

func systemFiles() []string {
	if runtime.GOOS != "linux" {
		return nil
	}
	return spellings("/etc/sven", "config")
}

func (s Source) configFiles() (files []string) {
	for _, dir := range s.userDirs() {
		files = append(files, spellings(dir, "sven/config")...)
	}
	return files
}

func (s Source) secretsFiles() (files []string) {
	for _, dir := range s.userDirs() {
		files = append(files, filepath.Join(dir, "sven", SecretsName))
	}
	return files
}

func (s Source) userDirs() (dirs []string) {
	if s.Home != "" {
		dirs = append(dirs, filepath.Join(s.Home, ".config"))
		if runtime.GOOS == "darwin" {
			dirs = append(dirs, filepath.Join(s.Home, "Library", "Application Support"))
		}
	}
	if dir := s.variable("XDG_CONFIG_HOME"); filepath.IsAbs(dir) && !slices.Contains(dirs, filepath.Clean(dir)) {
		dirs = append(dirs, dir)
	}
	return dirs
}

func (s Source) variable(name string) string {
	value, _ := s.Getenv(name)
	return value
}

func spellings(dir string, stems ...string) (files []string) {
	for _, stem := range stems {
		files = append(files, filepath.Join(dir, stem+".yaml"), filepath.Join(dir, stem+".yml"))
	}
	return files
}

// ProjectRoot is the nearest ancestor with .git, else dir itself.
func ProjectRoot(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if pathname.Exists(filepath.Join(at, ".git")) {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

// candidates lists the files that may hold configuration in the project at root.
func (s Source) candidates(root string) (candidates []layer) {
	if s.File != "" {
		candidates = append(candidates, layer{file: absolute(s.Dir, pathname.ExpandHome(s.Home, s.File)), dir: s.Dir, owner: flagFile})
	}
	for _, file := range append(systemFiles(), s.configFiles()...) {
		candidates = append(candidates, layer{file: file, dir: s.Dir, owner: userFile})
	}
	for _, dir := range slices.Compact([]string{root, s.Dir}) {
		for _, file := range spellings(dir, ".sven/config", ".sven", "sven") {
			candidates = append(candidates, layer{file: file, dir: dir, owner: projectFile})
		}
	}
	return candidates
}
