package store

import (
	"cmp"
	"slices"
)

// TaskState is how far a team's task has come.
type TaskState string

// The last three are ends.
const (
	TaskPending    TaskState = "pending"
	TaskInProgress TaskState = "in_progress"
	TaskCompleted  TaskState = "completed"
	TaskFailed     TaskState = "failed"
	TaskCancelled  TaskState = "cancelled"
)

// TeamTask is a task on a team's board. Its times count microseconds since 1970.
type TeamTask struct {
	Seq                                           int64
	ID, Title, Description, AssignedTo, CreatedBy string
	Created, Updated                              int64
	Rights                                        []byte
	Stranger                                      bool
	State                                         TaskState
	// Unmet counts the tasks that it needs and that are not completed, and Revision how often it was changed.
	Unmet, Revision int
	// Holder has it, or had it last. Claim is that holder's key, and Lease the uptime at which it runs out.
	Holder, Claim string
	Lease         int64
	// Losses counts the holders that did not bring it to an end.
	Losses int
	// Outcome is its summary, or why it failed or was last lost. Head is the commit that holds its work.
	Outcome, Head string
}

const teamTaskColumns = "seq, id, title, assigned_to, created_by, created, updated, stranger, state, unmet, revision, holder, claim, lease, losses, head, outcome, rights, description"

func (t *TeamTask) columns() []any {
	return []any{
		&t.Seq, &t.ID, &t.Title, &t.AssignedTo, &t.CreatedBy, &t.Created, &t.Updated, &t.Stranger, &t.State, &t.Unmet, &t.Revision,
		&t.Holder, &t.Claim, &t.Lease, &t.Losses, &t.Head, &t.Outcome, &t.Rights, &t.Description,
	}
}

func selectTeamTasks(where string) string {
	return "SELECT " + teamTaskColumns + " FROM team_tasks WHERE " + where
}

// TeamTasks lists a board, the oldest first.
func (s *Store) TeamTasks(team int64) ([]TeamTask, error) {
	return rows(s, (*TeamTask).columns, selectTeamTasks("team = ? ORDER BY seq"), team)
}

// TasksInProgress lists those of a board that are held.
func (s *Store) TasksInProgress(team int64) ([]TeamTask, error) {
	return rows(s, (*TeamTask).columns, selectTeamTasks("team = ? AND state = 'in_progress'"), team)
}

// TasksNeededBy lists what a task depends on.
func (s *Store) TasksNeededBy(task int64) ([]TeamTask, error) {
	return rows(s, (*TeamTask).columns, selectTeamTasks("seq IN (SELECT needs FROM team_needs WHERE task = ?) ORDER BY seq"), task)
}

// FindTeamTasks gives a few whose ids start so, or else that have that title.
func (s *Store) FindTeamTasks(team int64, text string) (found []TeamTask, err error) {
	for _, where := range []string{"length(?2) >= 8 AND id >= lower(?2) AND id < lower(?2) || '~'", "title = ?2 COLLATE NOCASE"} {
		if found, err = rows(s, (*TeamTask).columns, selectTeamTasks("team = ?1 AND "+where+" LIMIT 5"), team, text); found != nil || err != nil {
			break
		}
	}
	return found, err
}

// TeamNeeds gives, for each task of a board, the tasks that it depends on.
func (s *Store) TeamNeeds(team int64) (needs map[int64][]int64, err error) {
	err = s.use(func() error {
		needs, err = s.teamNeeds(team)
		return err
	})
	return needs, err
}

func (s *Store) teamNeeds(team int64) (map[int64][]int64, error) {
	pairs, err := scan(s, func(p *[2]int64) []any { return []any{&p[0], &p[1]} },
		"SELECT task, needs FROM team_tasks JOIN team_needs ON task = seq WHERE team = ? ORDER BY task, needs", team)
	needs := map[int64][]int64{}
	for _, pair := range pairs {
		needs[pair[0]] = append(needs[pair[0]], pair[1])
	}
	return needs, err
}

// AddTeamTask reports false if the board has the most tasks that it may.
func (s *Store) AddTeamTask(team int64, t TeamTask, needs []int64, most int) (added bool, err error) {
	err = s.atomically(func() error {
		seq, err := scan(s, one[int64], `INSERT INTO team_tasks (team, id, title, description, assigned_to, created_by, created, updated, stranger, rights)
				SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8, ?9 WHERE (SELECT count(*) FROM team_tasks WHERE team = ?1) < ?10 RETURNING seq`,
			team, t.ID, t.Title, t.Description, t.AssignedTo, t.CreatedBy, t.Created, t.Stranger, t.Rights, most)
		if added = len(seq) > 0; !added {
			return err
		}
		return s.addNeeds(seq[0], needs)
	})
	return added, err
}

func (s *Store) addNeeds(task int64, needs []int64) error {
	for _, need := range needs {
		if _, err := s.exec("INSERT OR IGNORE INTO team_needs VALUES (?, ?)", task, need); err != nil {
			return err
		}
	}
	_, err := s.exec(`UPDATE team_tasks SET unmet = (SELECT count(*) FROM team_needs JOIN team_tasks AS other ON other.seq = needs
		WHERE task = ?1 AND other.state != 'completed') WHERE seq = ?1`, task)
	return err
}

// ReviseTeamTask stores a task's description, assignee and rights, and makes it pending. Needs that are not nil
// replace its own, unless check objects to the board's as they would then be. It reports false if the
// task is held or completed, or was revised meanwhile.
func (s *Store) ReviseTeamTask(team int64, t TeamTask, needs []int64, check func(map[int64][]int64) error) (revised bool, err error) {
	var objection error
	err = s.atomically(func() error {
		if needs != nil {
			all, err := s.teamNeeds(team)
			if err != nil {
				return err
			}
			all[t.Seq] = slices.Clone(needs)
			if objection = check(all); objection != nil {
				return nil //nolint:nilerr // it is no fault of the database's
			}
		}
		count, err := s.exec(`UPDATE team_tasks SET description = ?, assigned_to = ?, rights = ?, stranger = stranger OR ?, updated = ?,
				state = 'pending', losses = 0, revision = revision + 1 WHERE seq = ? AND revision = ? AND state NOT IN ('in_progress', 'completed')`,
			t.Description, t.AssignedTo, t.Rights, t.Stranger, t.Updated, t.Seq, t.Revision)
		if revised = count > 0; !revised || needs == nil {
			return err
		}
		if _, err := s.exec("DELETE FROM team_needs WHERE task = ?", t.Seq); err != nil {
			return err
		}
		return s.addNeeds(t.Seq, needs)
	})
	return revised, cmp.Or(objection, err)
}

// CancelTeamTasks ends the task only, or with 0 all that are pending or held, but for those under the claim except.
func (s *Store) CancelTeamTasks(team, only int64, except, reason string, stranger bool, now int64) (count int64, err error) {
	err = s.use(func() error {
		count, err = s.exec(`UPDATE team_tasks SET state = 'cancelled', claim = '', outcome = ?, stranger = stranger OR ?, updated = ?
			WHERE team = ? AND state IN ('pending', 'in_progress') AND (claim = '' OR claim != ?) AND ? IN (0, seq)`, reason, stranger, now, team, except, only)
		return err
	})
	return count, err
}
