package store

// Job is a task with a timetable. Its times count microseconds since 1970, and 0 is none.
type Job struct {
	ID, Name string
	// Kind, Rule and Zone are the timetable, as the scheduler reads it.
	Kind, Rule, Zone string
	Task
	Paused bool
	// Planned is when NextRun was worked out. A job that is paused or over has neither.
	Planned, NextRun, LastRun int64
	// Reached is what Planned was when the clock was last set back.
	Reached int64
}

const (
	jobColumns = "id, name, kind, rule, zone, paused, planned, next_run, last_run, reached, " + taskColumns
	selectJobs = "SELECT " + jobColumns + " FROM jobs "
)

func (j *Job) columns() []any {
	return append([]any{&j.ID, &j.Name, &j.Kind, &j.Rule, &j.Zone, &j.Paused, &j.Planned, &j.NextRun, &j.LastRun, &j.Reached}, j.Task.columns()...)
}

func (s *Store) putJob(j Job) error {
	_, err := s.exec("INSERT OR REPLACE INTO jobs ("+jobColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		append([]any{j.ID, j.Name, j.Kind, j.Rule, j.Zone, j.Paused, j.Planned, j.NextRun, j.LastRun, j.Reached}, j.values()...)...)
	return err
}

// AddJob stores a job.
func (s *Store) AddJob(j Job) error { return s.use(func() error { return s.putJob(j) }) }

// Jobs lists jobs, the next to run first.
func (s *Store) Jobs(limit int) ([]Job, error) {
	return rows(s, (*Job).columns, selectJobs+"ORDER BY next_run = 0, next_run, rowid LIMIT ?", limit)
}

// FindJobs returns the job with that id, or else those with that name, or else a few whose ids start so.
func (s *Store) FindJobs(text string) (found []Job, err error) {
	for _, where := range []string{"id = ?1", "name = ?1", "length(?1) >= 4 AND id >= lower(?1) AND id < lower(?1) || '~'"} {
		if found, err = rows(s, (*Job).columns, selectJobs+"WHERE "+where+" LIMIT 5", text); found != nil || err != nil {
			break
		}
	}
	return found, err
}

// NextJobRun is the earliest NextRun, or 0.
func (s *Store) NextJobRun() (int64, error) {
	next, err := rows(s, one[int64], "SELECT coalesce(min(next_run), 0) FROM jobs WHERE next_run > 0")
	if err != nil {
		return 0, err
	}
	return next[0], nil
}

func (s *Store) planJob(j Job) error {
	_, err := s.exec("UPDATE jobs SET paused = ?, planned = ?, next_run = ?, last_run = ?, reached = ? WHERE id = ?", j.Paused, j.Planned, j.NextRun, j.LastRun, j.Reached, j.ID)
	return err
}

// dropWaiting calls off a run that has not begun.
func (s *Store) dropWaiting(id string) error {
	_, err := s.exec("DELETE FROM errands WHERE source = ? AND ended = 0 AND started = 0", id)
	return err
}

// PlanJob stores whether a job is paused, and its times.
func (s *Store) PlanJob(j Job) error {
	return s.atomically(func() error {
		if err := s.planJob(j); err != nil || !j.Paused {
			return err
		}
		return s.dropWaiting(j.ID)
	})
}

// RemoveJob leaves the job's history.
func (s *Store) RemoveJob(id string) error {
	return s.atomically(func() error {
		if _, err := s.exec("DELETE FROM jobs WHERE id = ?", id); err != nil {
			return err
		}
		return s.dropWaiting(id)
	})
}

// AdvanceJobs hands advance some of the jobs that are due at now, or that were planned after horizon, and so under a
// wrong clock. In one transaction it stores the times that advance sets, and queues any errand that it returns as a lone one.
func (s *Store) AdvanceJobs(now, horizon int64, advance func(*Job) *Errand) error {
	return s.use(func() error {
		jobs, err := s.jobsToAdvance(now, horizon)
		if len(jobs) == 0 {
			return err
		}
		return s.transact(func() error {
			jobs, err := s.jobsToAdvance(now, horizon) // another process may have paused one
			if err != nil {
				return err
			}
			for _, job := range jobs {
				if errand := advance(&job); errand != nil {
					added, err := s.insertLoneErrand(*errand)
					if err != nil {
						return err
					}
					if added {
						job.LastRun = now
					}
				}
				if err := s.planJob(job); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (s *Store) jobsToAdvance(now, horizon int64) ([]Job, error) {
	return scan(s, (*Job).columns, selectJobs+"WHERE next_run BETWEEN 1 AND ?1 UNION ALL "+selectJobs+"WHERE planned > ?2 AND +next_run > ?1 LIMIT 100", now, horizon)
}

// Adoption is a job from a file, and a digest of what the file says of it.
type Adoption struct {
	Job
	Digest string
}

// Adopted reports whether a file was adopted when it had this digest.
func (s *Store) Adopted(file, digest string) (bool, error) {
	found, err := rows(s, one[int], "SELECT 1 FROM adoptions WHERE name = ? AND digest = ?", file, digest)
	return len(found) > 0, err
}

// Adopt stores each job of a file whose digest is new, in the form that revise gives if it takes the place of an earlier one.
func (s *Store) Adopt(file, digest string, jobs []Adoption, revise func(job *Job, earlier Job)) error {
	const note = "INSERT INTO adoptions VALUES (?1, ?2) ON CONFLICT DO UPDATE SET digest = ?2 WHERE digest != ?2"
	return s.atomically(func() error {
		for _, job := range jobs {
			changed, err := s.exec(note, job.ID, job.Digest)
			if err != nil {
				return err
			}
			if changed == 0 {
				continue
			}
			earlier, err := scan(s, (*Job).columns, selectJobs+"WHERE id = ?", job.ID)
			if err != nil {
				return err
			}
			if len(earlier) > 0 {
				revise(&job.Job, earlier[0])
			}
			if err := s.putJob(job.Job); err != nil {
				return err
			}
		}
		_, err := s.exec(note, file, digest)
		return err
	})
}
