package store

// Team is a roster and a board of tasks, for the project in Dir.
type Team struct {
	ID              int64
	Name, Goal, Dir string
	TeamLimits
	// Stranger is true once a stranger's text may be anywhere in it.
	Stranger bool
	Tokens   int
}

// TeamLimits bound a team's work. Of the first three, 0 is no limit.
type TeamLimits struct{ MaxActive, TokenBudget, MaxIterations, LeaseSecs, IdleSecs int }

const teamColumns = "name, goal, dir, max_active, token_budget, max_iterations, lease_secs, idle_secs, stranger"

func (t *Team) columns() []any {
	return []any{&t.ID, &t.Tokens, &t.Name, &t.Goal, &t.Dir, &t.MaxActive, &t.TokenBudget, &t.MaxIterations, &t.LeaseSecs, &t.IdleSecs, &t.Stranger}
}

func (s *Store) teams(where string, args ...any) ([]Team, error) {
	return rows(s, (*Team).columns, "SELECT id, tokens, "+teamColumns+" FROM teams "+where, args...)
}

// AddTeam reports false if the name is taken in that folder.
func (s *Store) AddTeam(t Team) (bool, error) {
	return s.change("INSERT INTO teams ("+teamColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		t.Name, t.Goal, t.Dir, t.MaxActive, t.TokenBudget, t.MaxIterations, t.LeaseSecs, t.IdleSecs, t.Stranger)
}

// ReviseTeam replaces a team's goal and limits.
func (s *Store) ReviseTeam(id int64, goal string, l TeamLimits) error {
	_, err := s.change("UPDATE teams SET goal = ?, max_active = ?, token_budget = ?, max_iterations = ?, lease_secs = ?, idle_secs = ? WHERE id = ?",
		goal, l.MaxActive, l.TokenBudget, l.MaxIterations, l.LeaseSecs, l.IdleSecs, id)
	return err
}

// Teams lists them all, by name.
func (s *Store) Teams() ([]Team, error) { return s.teams("ORDER BY name, dir") }

// TeamByID gives none for a team that is gone.
func (s *Store) TeamByID(id int64) ([]Team, error) { return s.teams("WHERE id = ?", id) }

// TeamLedBy gives the team that a lead has chosen, if any.
func (s *Store) TeamLedBy(lead string) ([]Team, error) {
	return s.teams("WHERE id = (SELECT team FROM team_leads WHERE lead = ?)", lead)
}

// LeadTeam notes a lead's choice.
func (s *Store) LeadTeam(lead string, team int64) error {
	_, err := s.change("INSERT OR REPLACE INTO team_leads VALUES (?, ?)", lead, team)
	return err
}

// ExposeTeam sets Stranger.
func (s *Store) ExposeTeam(id int64) error {
	_, err := s.change("UPDATE teams SET stranger = 1 WHERE id = ? AND NOT stranger", id)
	return err
}

// RemoveTeam takes its members and tasks with it.
func (s *Store) RemoveTeam(id int64) error {
	_, err := s.change("DELETE FROM teams WHERE id = ?", id)
	return err
}

// Member is one of a team.
type Member struct {
	Name, Role string
	Profile    []byte
	// Life names the lock that its process holds, and is empty once that is known to have ended.
	Life string
	PID  int
	// Closed says why it has ended, or should.
	Closed string
	Tokens int
}

// Members lists a team's, the oldest first.
func (s *Store) Members(team int64) ([]Member, error) {
	return rows(s, func(m *Member) []any {
		return []any{&m.Name, &m.Role, &m.Profile, &m.Life, &m.PID, &m.Closed, &m.Tokens}
	}, "SELECT name, role, profile, life, pid, closed, tokens FROM team_members WHERE team = ? ORDER BY rowid", team)
}

// Enlist adds a member, or gives one that has ended a new life. It reports false if the member
// lives, or if its team or all teams together have the most living members that they may.
func (s *Store) Enlist(team int64, m Member, mostInTeam, mostInAll int) (bool, error) {
	return s.change(`INSERT INTO team_members (team, name, role, profile, life) SELECT ?1, ?2, ?3, ?4, ?5
		WHERE (SELECT count(*) FILTER (WHERE team = ?1) < ?6 AND count(*) < ?7 FROM team_members WHERE life != '')
		ON CONFLICT DO UPDATE SET role = ?3, profile = ?4, life = ?5, pid = 0, closed = '' WHERE life = ''`,
		team, m.Name, m.Role, m.Profile, m.Life, mostInTeam, mostInAll)
}

// SetMemberPID notes the process of a life.
func (s *Store) SetMemberPID(team int64, life string, pid int) error {
	_, err := s.change("UPDATE team_members SET pid = ? WHERE team = ? AND life = ?", pid, team, life)
	return err
}

// CloseMember tells a life to end. The first reason stays.
func (s *Store) CloseMember(team int64, life, reason string) error {
	_, err := s.change("UPDATE team_members SET closed = ? WHERE team = ? AND life = ? AND closed = ''", reason, team, life)
	return err
}

// RetireMember notes that a life has ended. A task that it still held is lost for that reason.
func (s *Store) RetireMember(team int64, life, reason string, now int64) error {
	return s.atomically(func() error {
		if _, err := s.loseTasks(team, now, reason, "claim = ?5", life); err != nil {
			return err
		}
		_, err := s.exec("UPDATE team_members SET life = '', pid = 0, closed = iif(closed = '', ?, closed) WHERE team = ? AND life = ?", reason, team, life)
		return err
	})
}

// ChargeMember adds to the tokens of a member and its team.
func (s *Store) ChargeMember(team int64, name string, tokens int) error {
	return s.atomically(func() error {
		if _, err := s.exec("UPDATE teams SET tokens = tokens + ? WHERE id = ?", tokens, team); err != nil {
			return err
		}
		_, err := s.exec("UPDATE team_members SET tokens = tokens + ? WHERE team = ? AND name = ?", tokens, team, name)
		return err
	})
}
