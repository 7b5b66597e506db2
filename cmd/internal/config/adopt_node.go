package config

import (
	"cmp"
	"context"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"sven/index/pathname"
)

// Telegram is channels.telegram of node.yaml.
type Telegram struct {
	BotToken     string  `key:"bot_token"`
	AllowedUsers []int64 `key:"allowed_users"`
}

// Job is an item of the node's jobs file.
type Job struct {
	ID        string   `key:"id"`
	Name      string   `key:"name"`
	Schedule  Schedule `key:"schedule"`
	Prompt    string   `key:"prompt"`
	DeliverTo string   `key:"deliver_to"`
	Isolated  bool     `key:"isolated"`
	Enabled   bool     `key:"enabled" default:"true"`
	LastRun   string   `key:"last_run"`
	NextRun   string   `key:"next_run"`
}

// Schedule says when a Job runs. Its Type is interval, cron or once.
type Schedule struct {
	Type     string `key:"type"`
	Every    string `key:"every"`
	Expr     string `key:"expr"`
	Timezone string `key:"timezone"`
	At       string `key:"at"`
}

func (s Source) nodeFiles() (files []string) {
	for _, dir := range s.userDirs() {
		files = append(files, spellings(dir, "sven/node")...)
	}
	return files
}

// NodeFile is the user's node.yaml, or where to make one.
func (s Source) NodeFile() string {
	return cmp.Or(lastExisting(s.nodeFiles()), filepath.Join(filepath.Dir(s.fileToChange()), "node.yaml"))
}

// JobsFile is where the node keeps its jobs.
func (s Source) JobsFile() (string, error) {
	tree, err := readTree(s.NodeFile())
	if err != nil {
		return "", err
	}
	written := expand(tree.at("scheduler", "jobs_file").text, s.Getenv, func(string) {})
	return absolute(filepath.Dir(s.NodeFile()), pathname.ExpandHome(s.Home, cmp.Or(written, "scheduler/jobs.yaml"))), nil
}

// Telegram adds the channel as a whole, so that nobody is admitted to a bot that the user has set up.
func (a Adopter) Telegram(ctx context.Context, telegram Telegram) error {
	return a.locked(ctx, func(*Loaded) error {
		file, path := a.Source.NodeFile(), []string{"channels", "telegram"}
		tree, err := readTree(file)
		if err != nil {
			return err
		}
		wanted := treeOf(reflect.ValueOf(telegram))
		if own := tree.at(path...); own.kind != nullNode {
			return sameOrTaken(sameTree(own, wanted))
		}
		return a.add(file, path, wanted, true)
	})
}

// Job adds a job to the end of the jobs file, unless its ID is there.
func (a Adopter) Job(ctx context.Context, job Job) error {
	return a.locked(ctx, func(*Loaded) error {
		file, err := a.Source.JobsFile()
		if err != nil {
			return err
		}
		tree, err := readTree(file)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(tree.items, func(item *node) bool { return item.at("id").text == job.ID }) {
			return ErrSame
		}
		item := treeOf(reflect.ValueOf(job))
		return a.edit(file, false, func(d draft, old *node) (draft, *node) {
			indent := ""
			if spans := d.spans(); len(old.items) > 0 && len(spans) > 1 {
				indent = d.lead(spans[1].start)
			} else if strings.TrimSpace(string(d)) == "[]" {
				d = ""
			}
			return d.appendLines(indent + d.block(item, indent, "-")), &node{kind: listNode, items: append(slices.Clip(old.items), item)}
		})
	})
}
