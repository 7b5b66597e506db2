package app

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sven/cmd/internal/config"
	"sven/cmd/internal/logs"
	"sven/tools/permission"
)

// shortestSecret keeps a short value from being masked in every word that holds it.
const shortestSecret = 8

// LogDir is inside the data folder, which no tool may read.
func (a *App) LogDir() string { return filepath.Join(a.dataDir, "logs") }

// LogSettings leaves out what a project sets, since all projects share one log.
func (a *App) LogSettings(dir string) logs.Settings {
	source := a.source(dir, "")
	source.Trusted = nil
	settings := config.Defaults()
	if loaded, err := config.Load(source); err == nil { // the command itself reports a fault
		settings = &loaded.Config
	} else if loaded, err := config.LoadUser(source); err == nil {
		settings = &loaded.Config
	}
	secrets := withheldValues(settings.KeyVariables())
	logging := settings.Logging
	node := a.node.Load()
	if node != nil {
		secrets = append(secrets, slices.DeleteFunc(node.Loaded.Secrets(), func(secret string) bool { return len(secret) < shortestSecret })...)
	}
	return logs.Settings{Level: logging.Level, MaxSizeMB: logging.MaxSizeMB, Backups: logging.BackupCount, Console: logging.Console, Node: node != nil, Mask: func(text string) string {
		return settings.Mask(permission.MaskValues(text, secrets))
	}}
}

// withheldValues lists, longest first, the values of the variables that commands do not get.
func withheldValues(keyVariables []string) (values []string) {
	passed := permission.Environ(os.Environ(), nil, keyVariables, nil)
	for _, variable := range os.Environ() {
		if _, value, _ := strings.Cut(variable, "="); len(value) >= shortestSecret && !slices.Contains(passed, variable) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return values
}
