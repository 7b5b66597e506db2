package scheduler

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/google/uuid"

	"sven/agent/store"
	"sven/tools/whole"
)

const largestJobsFile = 16 << 20

// Written is a job as a jobs file has it.
type Written struct {
	ID, Name, Prompt, DeliverTo string
	When
	Isolated, Enabled bool
	LastRun, NextRun  string
}

// Adopt takes in the jobs that are new in a file, or have changed there. It never writes the file, and has it parsed only if it has changed.
// A job with a fault is named in the error, and keeps no other out.
func (b Book) Adopt(file string, parse func(file string, data []byte) ([]Written, error)) error {
	data, err := whole.Read(file, largestJobsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(data))
	if known, err := b.Store.Adopted(file, digest); known || err != nil {
		return err
	}
	written, err := parse(file, data)
	if err != nil {
		return err
	}
	var jobs []store.Adoption
	var faults []error
	now, taken := time.Now(), map[string]bool{}
	for _, w := range written {
		job, err := w.adoption(now)
		if err == nil && taken[job.ID] {
			err = errors.New("an earlier job has the same id; give it its own")
		}
		if err != nil {
			faults, digest = append(faults, fmt.Errorf("%s: the job %q is left out: %w", file, cmp.Or(job.Name, w.ID), err)), ""
			continue
		}
		jobs, taken[job.ID] = append(jobs, job), true
	}
	defer b.Ring()
	return errors.Join(append(faults, b.Store.Adopt(file, digest, jobs, func(job *store.Job, earlier store.Job) { revise(job, earlier, now) }))...)
}

func (w Written) adoption(now time.Time) (store.Adoption, error) {
	last, next := stampOf(w.LastRun), stampOf(w.NextRun)
	w.LastRun, w.NextRun = "", "" // the Rust sven rewrites them, which changes no job
	w.Zone = cmp.Or(w.Zone, "UTC")
	job := store.Job{
		ID: cmp.Or(w.ID, uuid.NewSHA1(uuid.NameSpaceOID, []byte(cmp.Or(w.Name, w.Prompt))).String()), Name: w.Name, Paused: !w.Enabled, LastRun: last,
		Task: store.Task{Prompt: w.Prompt, DeliverTo: w.DeliverTo, Isolated: w.Isolated},
	}
	table, err := complete(&job, w.When, now)
	switch {
	case err != nil, job.Paused, job.Kind == Once && last > 0:
	case next > last && (job.Kind == Interval || next <= now.UnixMicro()):
		plan(&job, now, timeOf(next))
	default:
		plan(&job, now, table.next(now))
	}
	return store.Adoption{Job: job, Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", w)))}, err
}

// revise keeps the file's stale times from running a job again.
func revise(job *store.Job, earlier store.Job, now time.Time) {
	job.LastRun = earlier.LastRun
	table, _, err := whenOf(*job).read(now)
	switch {
	case job.Paused || err != nil:
	case whenOf(*job) == whenOf(earlier) && !earlier.Paused:
		job.Planned, job.NextRun = earlier.Planned, earlier.NextRun
	default:
		plan(job, now, table.next(now))
	}
}

func stampOf(text string) int64 {
	at, err := parseMoment(text, time.Now().UTC())
	if err != nil {
		return 0
	}
	return at.UnixMicro()
}
