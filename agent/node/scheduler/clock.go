package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"sven/agent/store"
)

const (
	// Go's timers stand still in a suspend and know nothing of a clock that is set, so a sleep looks at the clock this often.
	glance = 5 * time.Second
	// A clock that goes back further than this was wrong, and cron jobs start over. After a smaller step they wait, so that none runs twice.
	correction = 3 * time.Hour
	// mostMissed is where counting the missed runs of a cron job stops.
	mostMissed = 10_000
)

// Clock fires jobs and the heartbeat.
type Clock struct {
	Store *store.Store
	// Heartbeat is off without an interval.
	Heartbeat Heartbeat
	// Changed gets a value when the jobs may be others.
	Changed <-chan struct{}
	// Queued is called when there may be a new errand.
	Queued func()

	// now is the wall clock.
	now func() time.Time
}

// Run keeps time until ctx ends.
func (c *Clock) Run(ctx context.Context) error {
	if c.now == nil {
		c.now = func() time.Time { return time.Now().Round(0) }
	}
	beat := c.now().Add(c.Heartbeat.Every)
	for ctx.Err() == nil {
		now := c.now()
		next, err := c.fire(now)
		if err != nil {
			slog.Error("jobs cannot be started", "error", err, "component", "scheduler")
			next = now.Add(glance)
		}
		if every := c.Heartbeat.Every; every > 0 {
			if !beat.After(now) {
				c.beat(now)
			}
			if !beat.After(now) || beat.Sub(now) > every {
				beat = now.Add(every)
			}
			if next.IsZero() || beat.Before(next) {
				next = beat
			}
		}
		c.Queued()
		c.sleep(ctx, now, next)
	}
	return nil
}

// sleep waits for the wall clock to reach a time, if there is one, or to go back.
func (c *Clock) sleep(ctx context.Context, last, until time.Time) {
	for {
		var alarm <-chan time.Time
		if !until.IsZero() {
			now := c.now()
			if !now.Before(until) || now.Before(last) {
				return
			}
			last, alarm = now, time.After(min(until.Sub(now), glance))
		}
		select {
		case <-alarm:
		case <-c.Changed:
			return
		case <-ctx.Done():
			return
		}
	}
}

// fire queues jobs that are due, and returns when the next one is.
func (c *Clock) fire(now time.Time) (next time.Time, err error) {
	// Another process may have planned a job since now was read.
	err = c.Store.AdvanceJobs(now.UnixMicro(), now.Add(time.Second).UnixMicro(), func(job *store.Job) *store.Errand { return advance(job, now) })
	if err != nil {
		return next, err
	}
	stamp, err := c.Store.NextJobRun()
	return timeOf(stamp), err
}

// advance plans a job's next run, and returns the one that is due, which stands for all that were missed.
func advance(job *store.Job, now time.Time) *store.Errand {
	due, planned := timeOf(job.NextRun), timeOf(job.Planned)
	table, _, err := whenOf(*job).read(now)
	switch {
	case err != nil:
		slog.Error(fmt.Sprintf("the job %q was paused", job.Name), "error", err, "component", "scheduler")
		job.Paused = true
		plan(job, now, time.Time{})
		return nil
	case due.After(now):
		if job.Kind == Interval || job.Kind == Cron && planned.Sub(now) > correction {
			due, job.Reached = table.next(now), job.Planned
		}
		plan(job, now, due)
		return nil
	}
	// A clock that was behind has been put right. The minute leaves out a run that has just fallen due in the usual way.
	if reached := timeOf(job.Reached); job.Kind != Once && !reached.Before(due) && !reached.After(now) && now.Sub(due) > time.Minute {
		if due = table.next(reached); due.IsZero() || due.After(now) {
			plan(job, now, due)
			return nil
		}
	}
	errand, next := errandOf(*job, due), table.next(due)
	if !next.IsZero() && !next.After(now) {
		errand.Missed, next = missed(table, due, now), table.next(now)
	}
	plan(job, now, next)
	return &errand
}

func missed(table timetable, due, now time.Time) (count int) {
	if period, ok := table.(interval); ok {
		return int(now.Sub(due) / time.Duration(period))
	}
	for at := table.next(due); !at.IsZero() && !at.After(now) && count < mostMissed; at = table.next(at) {
		count++
	}
	return count
}

func plan(job *store.Job, now, next time.Time) {
	if job.Planned, job.NextRun = 0, 0; !next.IsZero() {
		job.Planned, job.NextRun = now.UnixMicro(), next.UnixMicro()
	}
}

func whenOf(job store.Job) When { return When{job.Kind, job.Rule, job.Zone} }

func errandOf(job store.Job, due time.Time) store.Errand {
	return store.Errand{Purpose: store.ForJob, Source: job.ID, Name: job.Name, Task: job.Task, Due: due.UnixMicro()}
}

// timeOf reads a stored time, of which 0 is none.
func timeOf(stamp int64) time.Time {
	if stamp == 0 {
		return time.Time{}
	}
	return time.UnixMicro(stamp)
}
