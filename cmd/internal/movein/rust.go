package movein

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/frontmatter"
	"sven/agent/memory"
	"sven/cmd/internal/config"
	"sven/tools/whole"
)

const largestFile = 64 << 20

// RustSven brings over the memory and the chats. sven reads the rest where it is.
func (m *Mover) RustSven(ctx context.Context) {
	store := m.Config.Tools.Memory
	if pairs, err := readObject(store.MemoryFile); m.found(store.MemoryFile, err) {
		var entries []string
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			var text string
			if json.Unmarshal(pairs[key], &text) != nil {
				text = string(pairs[key])
			}
			entries = append(entries, memory.Pair(key, text))
		}
		m.remember(ctx, memory.Notes, entries)
	}
	if _, err := os.Stat(store.DBPath); err == nil {
		m.record(store.DBPath, leaving("sven cannot read this database"))
	}

	var count chatCount
	for _, path := range slices.Sorted(slices.Values(m.Chats.OldFiles())) {
		if ctx.Err() != nil {
			break
		}
		if chat, err := m.Chats.File(path); m.found("chat "+filepath.Base(path), err) {
			m.bringChat(&count, filepath.Base(path), chat, m.Source.Home) // it names no folder
		}
	}
	m.tally("chat", "chats", count.brought, count.present)

	for _, file := range m.Config.Files {
		m.record("the settings and keys in "+file, config.ErrSame)
	}
	if _, err := os.Stat(m.Source.NodeFile()); err == nil {
		m.record("the channels in "+m.Source.NodeFile(), config.ErrSame)
		m.note(channelsRunHere)
	}
	m.rustJobs()
	m.note("sven reads the Rust sven's settings, skills, commands, subagents and knowledge where they are.")
}

func (m *Mover) rustJobs() {
	file, err := m.Source.JobsFile()
	var jobs []config.Job
	var data []byte
	if err == nil {
		data, err = whole.Read(file, largestFile)
	}
	if err == nil {
		jobs, err = config.Jobs(file, data)
	}
	if !m.found("jobs", err) || len(jobs) == 0 {
		return
	}
	m.tally("job in "+file, "jobs in "+file, 0, len(jobs))
	m.note(jobsRunHere)
	for _, job := range jobs {
		if zone := cmp.Or(job.Schedule.Timezone, "UTC"); !strings.EqualFold(zone, "UTC") {
			m.note("The job %q names the zone %q, but the Rust sven ran it in UTC. To keep its hour, set its timezone to UTC.", job.Name, zone)
		}
	}
}

// readObject reads a file that holds one JSON object, or nothing.
func readObject(path string) (object map[string]jsontext.Value, err error) {
	data, err := whole.Read(path, largestFile)
	text, isText := frontmatter.Decode(data)
	if err != nil || isText && strings.TrimSpace(text) == "" {
		return nil, err
	}
	if err := json.Unmarshal([]byte(text), &object, jsontext.AllowDuplicateNames(true)); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line += strings.Count(text[:syntax.ByteOffset], "\n")
		}
		return nil, fmt.Errorf("line %d of %s is not part of a JSON object; mend it and import again", line, filepath.Base(path))
	}
	return object, nil
}
