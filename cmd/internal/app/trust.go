package app

import (
	"fmt"
	"slices"
	"strings"

	"sven/agent"
	"sven/cmd/internal/config"
)

func (a *App) untrusted(trust *config.Trust) *agent.Untrusted {
	if trust == nil || trust.Granted {
		return nil
	}
	return &agent.Untrusted{
		Digest:   trust.Digest,
		Question: DescribeTrust(trust),
		Notice:   SkippedNotice(trust),
		Trust:    func() error { return a.Project(trust.Project).Trust(trust.Digest) },
	}
}

// DescribeTrust shows what a project's settings would run or change.
func DescribeTrust(trust *config.Trust) string {
	return fmt.Sprintf("%s can run programs, change endpoints or loosen rules:\n  %s", strings.Join(trust.Files, " and "), strings.Join(trust.Changes, "\n  "))
}

// SkippedNotice names the settings that wait for trust.
func SkippedNotice(trust *config.Trust) string {
	return fmt.Sprintf("Skipped until you trust this project's settings: %s. Run `sven trust` in %s.", strings.Join(trust.Keys, ", "), trust.Project)
}

// ConfigWarnings lists what has no effect in the files.
func ConfigWarnings(loaded *config.Loaded) []string {
	warnings := slices.Clone(loaded.Warnings)
	if loaded.Untrusted() {
		warnings = append(warnings, SkippedNotice(loaded.Trust))
	}
	return warnings
}
