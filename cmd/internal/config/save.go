package config

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sven/tools/permission"
	"sven/tools/whole"
)

const lockPatience = 10 * time.Second

// Setup is a model to make the user's default. Config.Switch starts one.
type Setup struct {
	Provider, Name string
	// Endpoint is that of the model section. Its APIKey can be kept or cleared, and is never written.
	Endpoint
	// Key is a new key, for the secrets file.
	Key string
}

// Switch starts a Setup for a provider. It keeps the model section's endpoint only if that was meant for the same one.
func (c *Config) Switch(id string, getenv func(string) string) Setup {
	if m := c.configured(getenv); sameProvider(id, m.Provider) {
		return Setup{Provider: m.Provider, Name: m.Name, Endpoint: m.Endpoint}
	}
	return Setup{Provider: id}
}

// with gives the model section that a Setup would leave.
func (c *Config) with(setup Setup, getenv func(string) string) Model {
	m := c.configured(getenv)
	if !sameProvider(setup.Provider, m.Provider) {
		m = m.forProvider(setup.Provider)
	}
	m.Endpoint = setup.Endpoint
	return m.named(setup.Name)
}

// Try gives the model that a Setup leads to, with its new key if it has one.
func (c *Config) Try(setup Setup, getenv func(string) string) (Choice, error) {
	chosen, err := c.choice(c.with(setup, getenv), setup.Provider, "", getenv)
	if setup.Key != "" {
		chosen.APIKey, chosen.KeySource = setup.Key, SecretsName
	}
	return chosen, err
}

// Origin is the file and line that last set a dotted key, or empty.
func (c *Config) Origin(path string) string { return c.origins[path] }

// Saved tells what Save did.
type Saved struct {
	File, SecretsFile string
	// Retired lists the keys that became comments.
	Retired []string
}

// Save changes the model section of the user's file, and stores the key. Nothing is written before the result is checked.
func Save(ctx context.Context, source Source, setup Setup) (Saved, error) {
	saved := Saved{File: source.fileToChange()}
	unlock, err := lock(ctx, filepath.Dir(saved.File))
	if err != nil {
		return saved, err
	}
	defer unlock()
	before, err := LoadUser(source)
	if err != nil {
		return saved, err
	}
	old, mode, err := readToChange(saved.File)
	if err != nil {
		return saved, fmt.Errorf("%w; make it writable, or set model.provider and model.name where it is made", err)
	}
	e := editor{before: before, file: saved.File}
	changed, err := rewrite(old, func(d draft) (draft, error) { return e.apply(d, setup) })
	if err != nil {
		return saved, fmt.Errorf("%s was not changed: %w; set model.provider to %s and model.name to %q by hand", saved.File, err, setup.Provider, setup.Name)
	}
	saved.Retired = e.retired
	if setup.Key != "" { // first, since a key without its model does no harm
		chosen, err := before.Try(setup, source.variable)
		if err != nil {
			return saved, err
		}
		saved.SecretsFile = source.secretsBeside(saved.File)
		if err := before.store(saved.SecretsFile, storedKey{chosen.Via, chosen.Address(), setup.Key}); err != nil {
			return saved, err
		}
	}
	if bytes.Equal(changed, old) {
		return saved, nil
	}
	return saved, replaceFile(saved.File, changed, mode)
}

// fileToChange is the user's file that has the last word, or where to make one.
func (s Source) fileToChange() string {
	usual := filepath.Join(s.Home, ".config")
	if dir := s.variable("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		usual = dir
	}
	return cmp.Or(lastExisting(s.configFiles()), filepath.Join(usual, "sven", "config.yaml"))
}

// secretsBeside is the file of keys that has the last word, or else one beside a config file.
func (s Source) secretsBeside(file string) string {
	return cmp.Or(lastExisting(s.secretsFiles()), filepath.Join(filepath.Dir(file), SecretsName))
}

func lastExisting(files []string) string {
	for _, file := range slices.Backward(files) {
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return ""
}

func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if unlock, err = whole.LockWithin(ctx, lockPatience, dir, ".lock"); err != nil {
		err = fmt.Errorf("cannot save in sven's config folder: %w", err)
	}
	return unlock, err
}

// readToChange fails on a file that its owner has made read-only, which a rename would not notice.
func readToChange(file string) ([]byte, fs.FileMode, error) {
	opened, err := os.OpenFile(file, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0o600, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return nil, 0, err
	}
	data, err := os.ReadFile(file)
	return data, info.Mode().Perm(), err
}

// replaceFile puts data in place of a file, or of the one that it links to, in one step.
func replaceFile(file string, data []byte, mode fs.FileMode) error {
	if err := whole.Write(permission.Resolve(file), data, mode); err != nil {
		return fmt.Errorf("%s was not changed: %w", file, err)
	}
	return nil
}
