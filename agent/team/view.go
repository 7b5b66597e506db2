package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sven/agent/store"
	"sven/tools/neat"
)

// View is a team at one moment.
type View struct {
	store.Team
	Members []store.Member
	Tasks   []store.TeamTask
	needs   map[int64][]int64
	bySeq   map[int64]*store.TeamTask
	// blockers holds, for a pending task, one that has failed or was cancelled and that it needs, directly or not.
	blockers map[int64]*store.TeamTask
}

// Look reads the whole team.
func (b *Board) Look() (v View, err error) {
	r, err := b.rollCall()
	if err != nil {
		return v, err
	}
	v = View{Members: r.members, bySeq: map[int64]*store.TeamTask{}, blockers: map[int64]*store.TeamTask{}}
	if v.needs, err = b.Store.TeamNeeds(b.ID); err != nil { // before the tasks, so that all it names are among them
		return v, err
	}
	if v.Tasks, err = b.Store.TeamTasks(b.ID); err != nil {
		return v, err
	}
	if v.Team, err = b.current(); err != nil { // after them, so that Stranger covers them
		return v, err
	}
	for i := range v.Tasks {
		v.bySeq[v.Tasks[i].Seq] = &v.Tasks[i]
	}
	order, _ := inOrder(v.needs)
	for _, seq := range order {
		if task := v.bySeq[seq]; task.State == store.TaskFailed || task.State == store.TaskCancelled {
			v.blockers[seq] = task
		}
		for _, need := range v.needs[seq] {
			v.blockers[seq] = cmp.Or(v.blockers[seq], v.blockers[need])
		}
	}
	return v, nil
}

// Count gives how many tasks are in a state.
func (v View) Count(state store.TaskState) (count int) {
	for _, task := range v.Tasks {
		if task.State == state {
			count++
		}
	}
	return count
}

// Living counts the members that run.
func (v View) Living() int {
	return len(slices.DeleteFunc(slices.Clone(v.Members), func(member store.Member) bool { return member.Life == "" }))
}

func words(state store.TaskState) string { return strings.ReplaceAll(string(state), "_", " ") }

// Tally says in one line how the tasks stand.
func (v View) Tally() string {
	var counts []string
	for _, state := range []store.TaskState{store.TaskCompleted, store.TaskInProgress, store.TaskPending, store.TaskFailed, store.TaskCancelled} {
		if count := v.Count(state); count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", words(state)))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "no tasks")
}

// Heading names the team, and says how it stands.
func (v View) Heading() string {
	text := fmt.Sprintf("Team %s: %s; %d tokens used", v.Name, v.Tally(), v.Tokens)
	if v.TokenBudget > 0 {
		text += fmt.Sprint(" of ", v.TokenBudget)
	}
	if text += "."; v.Goal != "" {
		text += "\nGoal: " + oneLine(v.Goal)
	}
	return text
}

func oneLine(text string) string { return neat.Excerpt(text, 200) }

// roster has a line for each member.
func (v View) roster(closedToo bool) (lines []string) {
	for _, member := range v.Members {
		status := "idle"
		if at := slices.IndexFunc(v.Tasks, func(task store.TeamTask) bool { return task.Claim != "" && task.Claim == member.Life }); at >= 0 {
			status = "active on " + label(v.Tasks[at])
		}
		if member.Closed != "" {
			status = "closed: it " + member.Closed
		}
		if member.PID > 0 {
			status += fmt.Sprint("; pid ", member.PID)
		}
		if profile, _ := decode[Profile](member.Profile); closedToo || member.Closed == "" { // a name and a role are enough to show
			lines = append(lines, fmt.Sprintf("- %s: %s; %d tokens", Recruit{Name: member.Name, Role: member.Role, Profile: profile}, status, member.Tokens))
		}
	}
	return lines
}

// Line says how a task stands.
func (v View) Line(task store.TeamTask) string { return v.entry(task, oneLine) }

func (v View) entry(task store.TeamTask, shorten func(string) string) string {
	text := "- " + label(task) + ": " + words(task.State)
	switch task.State {
	case store.TaskInProgress:
		return text + " with " + task.Holder
	case store.TaskPending:
		return text + v.obstacle(task)
	case store.TaskCompleted:
		text += " by " + task.Holder
	default:
	}
	return text + ". " + shorten(task.Outcome)
}

// takes reports whether one of the members would claim a task.
func takes(members []store.Member, task store.TeamTask) bool {
	return slices.ContainsFunc(members, func(member store.Member) bool {
		return member.Closed == "" && (named(task.AssignedTo)(member) || task.AssignedTo == "" && member.Role != leadRole)
	})
}

// obstacle says why a pending task has not begun.
func (v View) obstacle(task store.TeamTask) string {
	if blocker := v.blockers[task.Seq]; blocker != nil {
		return fmt.Sprintf(", blocked until %s (%s) is tried again", label(*blocker), blocker.State)
	}
	var awaited []string
	for _, need := range v.needs[task.Seq] {
		if v.bySeq[need].State != store.TaskCompleted {
			awaited = append(awaited, Short(*v.bySeq[need]))
		}
	}
	taker := takes(v.Members, task)
	switch {
	case awaited != nil:
		return ", after " + oneLine(strings.Join(awaited, ", "))
	case spent(v.Team):
		return ", but the token budget is used"
	case !taker && task.AssignedTo == "":
		return ", but no teammate is running"
	case !taker:
		return ", for " + task.AssignedTo + ", who is not running"
	case task.AssignedTo != "":
		return ", for " + task.AssignedTo
	}
	return ""
}

// Lines shows a team within some lines, or with 0 whole. Finished tasks are the first to be left out.
func (v View) Lines(most int) []string {
	lines := append(strings.Split(v.Heading(), "\n"), "", "Members:")
	if lines = append(lines, v.roster(true)...); v.Members == nil {
		lines = append(lines, "- none")
	}
	if v.Tasks != nil {
		lines = append(lines, "", "Tasks:")
	}
	shown := slices.Clone(v.Tasks)
	if room := max(most-len(lines), 2); most > 0 && len(shown) > room {
		urgency := []store.TaskState{store.TaskInProgress, store.TaskFailed, store.TaskPending, store.TaskCompleted, store.TaskCancelled}
		slices.SortStableFunc(shown, func(a, b store.TeamTask) int { return slices.Index(urgency, a.State) - slices.Index(urgency, b.State) })
		shown = shown[:room-1]
	}
	for _, task := range shown {
		lines = append(lines, v.Line(task))
	}
	if more := len(v.Tasks) - len(shown); more > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", more))
	}
	return lines
}

// Watch shows the team now, when it changes and at least every so often, until it has tasks and none of them can move.
func (b *Board) Watch(ctx context.Context, every time.Duration, show func(View) error) (last View, err error) {
	const frame = 50 * time.Millisecond
	var next time.Time
	err = b.follow(ctx, every, func(roll) (bool, error) {
		time.Sleep(time.Until(next))
		begun := time.Now()
		moving, _, err := b.Store.TeamPulse(b.ID, "")
		if err == nil {
			last, err = b.Look()
		}
		if err != nil {
			return false, err
		}
		err = show(last)
		next = time.Now().Add(max(frame, 10*time.Since(begun))) // a large board must not take the members' time
		if moving || last.Tasks == nil || err != nil {
			return false, err
		}
		moving, _, err = b.Store.TeamPulse(b.ID, "") // a task may have come in between
		return !moving, err
	})
	return last, err
}
