// Package team lets several agents, each a process or a peer, work through one board of tasks.
// The board is in the database, and no process is in charge of it.
package team

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"sven/agent/store"
	"sven/index/pathname"
	"sven/tools/permission"
	"sven/tools/spelling"
)

const (
	// maxMembers bounds the living members of a team, and maxLives those of all teams.
	maxMembers = 32
	maxLives   = 64
	maxTasks   = 10_000
	maxTitle   = 200
	maxText    = 64 << 10
	// leadRole is that of a member who directs the others, and the name of anyone who does so from outside.
	leadRole = "lead"
)

// DefaultLimits are those of a team that names none.
func DefaultLimits() store.TeamLimits {
	return store.TeamLimits{MaxActive: 8, LeaseSecs: 60, IdleSecs: 1800}
}

// Hall holds all of a user's teams.
type Hall struct {
	Store *store.Store
	// Dir holds their locks, bells and logs.
	Dir, Home string
	// Project gives the top of the project that holds a folder. A team's name is its own within a project.
	Project func(dir string) string
	// Program, if set, is run for a member in place of this one.
	Program string
}

// Board is one team. Its Team is as it stood when it was opened.
type Board struct {
	*Hall
	store.Team
	// watched holds the lives whose end this Board is waiting for.
	watched sync.Map
}

var errGone = errors.New("the team has been removed")

func now() int64 { return time.Now().UnixMicro() }

// uptime is the clock of leases, in microseconds. All processes share it, and setting the time does not move it.
func uptime() int64 {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // every system has it
	return t.Nano() / 1000
}

var goodName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]*(\.[\pL\pN_-]+)*$`) })

func dashed(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "/", " ")), "-")
}

// Name makes text the name of a team, a member or a role, which is also part of a path and a branch.
func Name(what, text string) (string, error) {
	const longest = 64
	name := dashed(text)
	if name == "" {
		return "", fmt.Errorf("%s is missing", what)
	}
	if len(name) > longest || !goodName().MatchString(name) || strings.HasSuffix(name, ".lock") {
		return "", fmt.Errorf("%s cannot be %.80q; use up to %d letters, digits, - and _", what, text, longest)
	}
	return name, nil
}

// Create adds a team with an empty board.
func (h *Hall) Create(team store.Team) (board *Board, err error) {
	if team.Name, err = Name("the team's name", team.Name); err != nil {
		return nil, err
	}
	if team.MaxActive < 0 || team.MaxActive > maxMembers {
		return nil, fmt.Errorf("max_active must be from 0 to %d", maxMembers)
	}
	if len(team.Goal) > maxText {
		return nil, tooLong("the goal")
	}
	var added bool
	if board, err = h.Own(team.Name, team.Dir); errors.Is(err, errNoTeam) {
		if added, err = h.Store.AddTeam(team); err == nil {
			board, err = h.Own(team.Name, team.Dir)
		}
	}
	if err == nil && !added {
		return nil, fmt.Errorf("the team %s exists already, in %s; use it, clean it up, or choose another name", board.Name, board.Team.Dir)
	}
	return board, err
}

func tooLong(what string) error {
	return fmt.Errorf("%s is over %d KiB; put the details in a file, and name that", what, maxText>>10)
}

// errNoTeam matches the error for a name that no team has.
var errNoTeam = errors.New("there is no team")

// namesakes lists the teams of a name, in all projects. There is at least one, or an error.
func (h *Hall) namesakes(name string) (found []store.Team, err error) {
	teams, err := h.Store.Teams()
	var names []string
	for _, team := range teams {
		if names = append(names, team.Name); strings.EqualFold(team.Name, dashed(name)) {
			found = append(found, team)
		}
	}
	if found == nil && err == nil {
		err = fmt.Errorf("%w %.80q; %s", errNoTeam, name, spelling.Remedy(name, names, "`sven team list` shows them"))
	}
	return found, err
}

// Own finds a team by its name, in the project that holds dir.
func (h *Hall) Own(name, dir string) (*Board, error) {
	teams, err := h.namesakes(name)
	if err != nil {
		return nil, err
	}
	project := h.Project(permission.Resolve(dir))
	var elsewhere []string
	for _, team := range teams {
		if h.Project(team.Dir) == project {
			return &Board{Hall: h, Team: team}, nil
		}
		elsewhere = append(elsewhere, team.Dir)
	}
	return nil, fmt.Errorf("%w %.80q in this project; that name works outside this workspace, in %s, so go there", errNoTeam, name, strings.Join(elsewhere, " and in "))
}

// Open is Own, but also finds a team whose folder is gone, since nobody can go there.
func (h *Hall) Open(name, dir string) (*Board, error) {
	board, err := h.Own(name, dir)
	if errors.Is(err, errNoTeam) {
		teams, _ := h.namesakes(name) // err stands for both
		if at := slices.IndexFunc(teams, func(team store.Team) bool { return !pathname.Exists(team.Dir) }); at >= 0 {
			return &Board{Hall: h, Team: teams[at]}, nil
		}
	}
	return board, err
}

// current reads the team again.
func (b *Board) current() (store.Team, error) {
	teams, err := b.Store.TeamByID(b.ID)
	if len(teams) == 0 {
		return store.Team{}, cmp.Or(err, errGone)
	}
	return teams[0], nil
}

func spent(team store.Team) bool { return team.TokenBudget > 0 && team.Tokens >= team.TokenBudget }

func (b *Board) lease() time.Duration { return time.Duration(b.LeaseSecs) * time.Second }

// path is in the team's own folder.
func (b *Board) path(parts ...string) string {
	return filepath.Join(b.Hall.Dir, strconv.FormatInt(b.ID, 10), filepath.Join(parts...))
}

func (b *Board) openFile(folder, name string, flags int) (*os.File, error) {
	if err := os.MkdirAll(b.path(folder), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(b.path(folder, name), os.O_CREATE|os.O_RDWR|flags, 0o600)
}
