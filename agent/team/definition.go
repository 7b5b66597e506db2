package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sven/agent/store"
	"sven/tools"
	"sven/tools/spelling"
)

// Definition is a team as its file describes it.
type Definition struct {
	store.Team
	// At is a file and a line.
	At      string
	Members []Placed[Recruit]
	Tasks   []Placed[Draft]
}

// Placed is something with the file and line that define it.
type Placed[T any] struct {
	Item T
	At   string
}

// Check tidies the names, and puts each task after those that it depends on.
func (d *Definition) Check() (err error) {
	if d.Name, err = Name("the team's name", d.Name); err != nil {
		return fmt.Errorf("%s: %w", d.At, err)
	}
	if len(d.Members) > maxMembers || d.MaxActive > maxMembers {
		return fmt.Errorf("%s: a team can have at most %d members, and so can max_active", d.At, maxMembers)
	}
	if len(d.Goal) > maxText {
		return fmt.Errorf("%s: %w", d.At, tooLong("the goal"))
	}
	var names []string
	for i := range d.Members {
		member := &d.Members[i]
		if err := member.Item.check(); err != nil {
			return fmt.Errorf("%s: %w", member.At, err)
		}
		if slices.Contains(names, strings.ToLower(member.Item.Name)) {
			return fmt.Errorf("%s: two members are called %s; rename one", member.At, member.Item.Name)
		}
		names = append(names, strings.ToLower(member.Item.Name))
	}
	return d.orderTasks(names)
}

func (d *Definition) orderTasks(members []string) error {
	key := func(title string) string { return strings.ToLower(strings.Join(strings.Fields(title), " ")) }
	numbers, needs := map[string]int64{}, map[int64][]int64{}
	var titles []string
	for i := range d.Tasks {
		task := &d.Tasks[i]
		if err := task.Item.check(); err != nil {
			return fmt.Errorf("%s: %w", task.At, err)
		}
		if name := task.Item.AssignedTo; name != "" && !slices.Contains(members, strings.ToLower(name)) {
			return fmt.Errorf("%s: assigned_to names no member: %s; %s", task.At, name, spelling.Remedy(name, members, "add it to members"))
		}
		if _, twice := numbers[key(task.Item.Title)]; twice {
			return fmt.Errorf("%s: two tasks are called %q; rename one", task.At, task.Item.Title)
		}
		numbers[key(task.Item.Title)], needs[int64(i)], titles = int64(i), nil, append(titles, task.Item.Title)
	}
	for i, task := range d.Tasks {
		for j, title := range task.Item.DependsOn {
			need, known := numbers[key(title)]
			if !known {
				return fmt.Errorf("%s: unknown dependency %.80q; %s", task.At, title, spelling.Remedy(title, titles, "give the title of a task in this file"))
			}
			needs[int64(i)], task.Item.DependsOn[j] = append(needs[int64(i)], need), titles[need]
		}
	}
	order, loop := inOrder(needs)
	if loop != nil {
		return fmt.Errorf("%s: %w", d.Tasks[loop[0]].At, cycleError(loop, func(i int64) string { return titles[i] }))
	}
	written := slices.Clone(d.Tasks)
	for i, number := range order {
		d.Tasks[i] = written[number]
	}
	return nil
}

// goalTitle is that of the task with which a member who is the lead begins.
const goalTitle = "Reach the team's goal"

// Start makes the team of a checked definition or brings it up to date, adds the
// tasks that are new, and starts the members that do not run. It tells of each.
func (h *Hall) Start(ctx context.Context, d Definition, mode tools.Mode, tell func(string)) (*Board, error) {
	b, err := h.Own(d.Name, d.Dir)
	switch {
	case errors.Is(err, errNoTeam):
		if err = h.checkWorktrees(ctx, d); err == nil {
			b, err = h.Create(d.Team)
		}
	case err == nil && b.Team.Dir != d.Dir:
		err = fmt.Errorf("the team %s works in %s; start it from there, clean it up, or rename this one", b.Name, b.Team.Dir)
	case err == nil:
		b.Goal, b.TeamLimits, err = d.Goal, d.TeamLimits, h.Store.ReviseTeam(b.ID, d.Goal, d.TeamLimits)
	}
	if err != nil {
		return nil, err
	}
	lead := slices.IndexFunc(d.Members, func(member Placed[Recruit]) bool { return member.Item.Role == leadRole })
	if lead >= 0 && d.Tasks == nil && strings.TrimSpace(d.Goal) != "" {
		d.Tasks = []Placed[Draft]{{Draft{Title: goalTitle, Description: d.Goal, AssignedTo: d.Members[lead].Item.Name}, d.At}}
	}
	for _, task := range d.Tasks {
		there, err := h.Store.FindTeamTasks(b.ID, task.Item.Title)
		if err == nil && there == nil {
			_, err = b.Add(task.Item, "user", UsersRights(mode))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", task.At, err)
		}
	}
	for _, member := range d.Members {
		if err := b.spawn(ctx, &member.Item, maxMembers); errors.Is(err, errRunning) {
			tell(err.Error() + ", as it was started; stop it first if you have changed it.")
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", member.At, err)
		} else {
			tell("Started " + member.Item.String() + ".")
		}
	}
	return b, nil
}

// checkWorktrees keeps a team that cannot start from being half made.
func (h *Hall) checkWorktrees(ctx context.Context, d Definition) error {
	planned := &Board{Hall: h, Team: d.Team}
	for _, member := range d.Members {
		if member.Item.WantsWorktree {
			if _, err := planned.planWorktree(ctx, member.Item); err != nil {
				return fmt.Errorf("%s: %w", member.At, err)
			}
		}
	}
	return nil
}

func (r Recruit) String() string {
	traits := []string{r.Role}
	if r.Rights.Mode != "" && r.Rights.Mode != tools.ModeAgent {
		traits = append(traits, string(r.Rights.Mode)+" mode")
	}
	if r.Model != "" {
		traits = append(traits, r.Model)
	}
	if r.Peer != "" {
		traits = append(traits, "peer "+cmp.Or(r.PeerName, r.Peer))
	}
	if r.DenyTools != nil {
		traits = append(traits, "without "+strings.Join(r.DenyTools, " "))
	}
	if r.Worktree.Branch != "" {
		traits = append(traits, "branch "+r.Worktree.Branch)
	} else if r.WantsWorktree {
		traits = append(traits, "in a worktree")
	}
	return r.Name + " (" + strings.Join(traits, ", ") + ")"
}
