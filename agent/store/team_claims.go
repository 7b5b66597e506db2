package store

// MaxLosses is how many holders may lose a task before it fails.
const MaxLosses = 3

// Claimant is someone who wants a task.
type Claimant struct {
	Name, Claim string
	// Counted is true of one who counts toward max_active, and OwnOnly of one who leaves unassigned tasks to others.
	Counted, OwnOnly bool
	// Task, if set, is the one that it wants.
	Task       int64
	Now, Lease int64
}

// ClaimTeamTask takes the oldest task that is free for the claimant, if there is one. Its own come first.
func (s *Store) ClaimTeamTask(team int64, c Claimant) (claimed []TeamTask, err error) {
	const ready = "(SELECT seq FROM team_tasks WHERE team = ?1 AND state = 'pending' AND unmet = 0 AND ?3 IN (0, seq) AND "
	const next = "SELECT coalesce(" + ready + "assigned_to = ?2 ORDER BY seq LIMIT 1), " + ready + `assigned_to = '' AND NOT ?4 ORDER BY seq LIMIT 1), 0)
		FROM teams WHERE id = ?1 AND (NOT ?5 OR max_active = 0 OR
			max_active > (SELECT count(*) FROM team_tasks WHERE team = ?1 AND state = 'in_progress' AND counted))`
	err = s.use(func() error {
		// A look first keeps those who wake for nothing from queueing for the write lock.
		if free, err := scan(s, one[int64], next, team, c.Name, c.Task, c.OwnOnly, c.Counted); len(free) == 0 || free[0] == 0 {
			return err
		}
		return s.transact(func() error {
			claimed, err = scan(s, (*TeamTask).columns, `UPDATE team_tasks SET state = 'in_progress', holder = ?2, counted = ?5, claim = ?6, updated = ?7, lease = ?8
				WHERE seq = (`+next+") RETURNING "+teamTaskColumns, team, c.Name, c.Task, c.OwnOnly, c.Counted, c.Claim, c.Now, c.Lease)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// RenewClaims extends the leases under a claim.
func (s *Store) RenewClaims(team int64, claim string, lease int64) error {
	_, err := s.change("UPDATE team_tasks SET lease = ? WHERE team = ? AND state = 'in_progress' AND claim = ?", lease, team, claim)
	return err
}

// SettleTeamTask stores the State, Outcome, Head and Revision that its holder has given a task, and reports
// false if its Claim no longer holds. The state pending hands the task back, and counts as no loss.
func (s *Store) SettleTeamTask(t TeamTask) (settled bool, err error) {
	err = s.atomically(func() error {
		count, err := s.exec(`UPDATE team_tasks SET state = ?, outcome = ?, head = ?, revision = ?, stranger = stranger OR ?, updated = ?, claim = ''
				WHERE seq = ? AND state = 'in_progress' AND claim = ?`, string(t.State), t.Outcome, t.Head, t.Revision, t.Stranger, t.Updated, t.Seq, t.Claim)
		if settled = count > 0; settled && t.State == TaskCompleted {
			_, err = s.exec("UPDATE team_tasks SET unmet = unmet - 1 WHERE seq IN (SELECT task FROM team_needs WHERE needs = ?)", t.Seq)
		}
		return err
	})
	return settled && err == nil, err
}

// loseTasks returns held tasks to the board, or fails those that were lost too often. which may use values from ?5 on.
func (s *Store) loseTasks(team, now int64, reason, which string, values ...any) (int64, error) {
	return s.exec(`UPDATE team_tasks SET losses = losses + 1, claim = '', updated = ?2, state = iif(losses + 1 < ?4, 'pending', 'failed'),
		outcome = iif(losses + 1 < ?4, '', 'Given up after ' || ?4 || ' attempts. In the last, ') || holder || ' ' || ?3 || '.'
		WHERE team = ?1 AND state = 'in_progress' AND `+which, append([]any{team, now, reason, MaxLosses}, values...)...)
}

// LoseClaim takes the tasks of a claim from their holder, of whom reason says what it did.
func (s *Store) LoseClaim(team int64, claim, reason string, now int64) error {
	return s.use(func() error {
		_, err := s.loseTasks(team, now, reason, "claim = ?5", claim)
		return err
	})
}

// ExpireLeases is LoseClaim for every lease that does not end after from and by to.
func (s *Store) ExpireLeases(team, now, from, to int64) error {
	return s.use(func() error {
		_, err := s.loseTasks(team, now, "gave no sign of life before its lease ended", "(lease <= ?5 OR lease > ?6)", from, to)
		return err
	})
}

// TeamPulse reports whether a member of a team, other than the life except, has a task or can claim one; and how many tasks have failed.
func (s *Store) TeamPulse(team int64, except string) (moving bool, failed int, err error) {
	_, err = rows(s, func(*struct{}) []any { return []any{&moving, &failed} }, `SELECT
		EXISTS (SELECT 1 FROM team_tasks WHERE team = ?1 AND state = 'in_progress' AND claim != ?2) OR
		EXISTS (SELECT 1 FROM team_tasks AS t JOIN team_members AS m USING (team) WHERE t.team = ?1 AND state = 'pending' AND unmet = 0
			AND life NOT IN ('', ?2) AND closed = '' AND (assigned_to = name OR assigned_to = '' AND role != 'lead')),
		(SELECT count(*) FROM team_tasks WHERE team = ?1 AND state = 'failed')`, team, except)
	return moving, failed, err
}
