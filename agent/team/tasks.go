package team

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"sven/agent/store"
)

// maxDepth bounds a chain of tasks that each add the next.
const maxDepth = 4

// Draft is a task to be. DependsOn holds ids or titles.
type Draft struct {
	Title, Description, AssignedTo string
	DependsOn                      []string
}

func (d *Draft) check() (err error) {
	switch d.Title = strings.Join(strings.Fields(d.Title), " "); {
	case d.Title == "":
		return errors.New("a task needs a title")
	case len([]rune(d.Title)) > maxTitle:
		return fmt.Errorf("the title is over %d characters; put the details in the description", maxTitle)
	case len(d.Description) > maxText:
		return tooLong("the description")
	}
	d.AssignedTo, err = assignee(d.AssignedTo)
	return err
}

func assignee(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", nil
	}
	return Name("the assignee", text)
}

// Short is as much of a task's id as is shown. No two on a board share it.
func Short(task store.TeamTask) string { return task.ID[:8] }

func label(task store.TeamTask) string { return Short(task) + " “" + task.Title + "”" }

// find takes an id, its first 8 characters, or a title.
func (b *Board) find(text string) (store.TeamTask, error) {
	found, err := b.Store.FindTeamTasks(b.ID, strings.Join(strings.Fields(text), " "))
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return store.TeamTask{}, fmt.Errorf("several tasks are called %q, such as %s and %s; give the id", text, Short(found[0]), Short(found[1]))
	}
	return store.TeamTask{}, cmp.Or(err, fmt.Errorf("the team %s has no task %.80q; give the id or the title of one that is on the board", b.Name, text))
}

// dependencies is nil only for nil.
func (b *Board) dependencies(names []string) (needs []int64, err error) {
	if names != nil {
		needs = []int64{}
	}
	for _, name := range names {
		need, err := b.find(name)
		if err != nil {
			return nil, fmt.Errorf("unknown dependency: %w", err)
		}
		needs = append(needs, need.Seq)
	}
	return needs, nil
}

// Add puts a task on the board. It depends only on older ones, and so closes no cycle.
func (b *Board) Add(draft Draft, author string, rights Rights) (task store.TeamTask, err error) {
	if err := draft.check(); err != nil {
		return task, err
	}
	if rights.Depth > maxDepth {
		return task, fmt.Errorf("tasks have led to tasks %d times, which is the limit; say in your summary what is left", maxDepth)
	}
	needs, err := b.dependencies(draft.DependsOn)
	if err != nil {
		return task, err
	}
	task = store.TeamTask{
		Title: draft.Title, Description: draft.Description, AssignedTo: draft.AssignedTo,
		CreatedBy: author, Created: now(), Rights: encode(rights), Stranger: rights.Exposed,
	}
	for taken := true; taken; {
		task.ID = uuid.NewString()
		_, missing := b.find(Short(task))
		taken = missing == nil
	}
	if err := b.expose(rights.Exposed); err != nil {
		return task, err
	}
	added, err := b.Store.AddTeamTask(b.ID, task, needs, maxTasks)
	if !added {
		return task, cmp.Or(err, fmt.Errorf("the board has %d tasks, which is the limit; start a new team", maxTasks))
	}
	b.ring()
	return task, err
}

// expose comes before a stranger's text is stored.
func (b *Board) expose(stranger bool) error {
	if !stranger {
		return nil
	}
	return b.Store.ExposeTeam(b.ID)
}

// permitted gives a task's rights, unless a change to it would let a narrower mode steer wider work.
func permitted(task store.TeamTask, editor Rights) (Rights, error) {
	rights, err := decode[Rights](task.Rights)
	if err == nil && editor.Mode.Narrower(rights.Mode) {
		err = fmt.Errorf("%s is a task for %s mode, which %s mode cannot change; ask the user to switch", label(task), rights.Mode, editor.Mode)
	}
	return rights, err
}

// revise changes a task that nobody holds, and puts one that has failed back on the board. A nil dependsOn changes none.
func (b *Board) revise(name string, editor Rights, dependsOn []string, change func(*store.TeamTask)) (task store.TeamTask, err error) {
	if _, err := b.rollCall(); err != nil {
		return task, err
	}
	if task, err = b.find(name); err != nil {
		return task, err
	}
	rights, err := permitted(task, editor)
	if err != nil {
		return task, err
	}
	needs, err := b.dependencies(dependsOn)
	if err != nil {
		return task, err
	}
	if change(&task); len(task.Description) > maxText {
		return task, tooLong("the description")
	}
	task.Rights, task.Stranger, task.Updated = encode(rights.within(editor)), editor.Exposed, now()
	if err := b.expose(editor.Exposed); err != nil {
		return task, err
	}
	var loop []int64
	revised, err := b.Store.ReviseTeamTask(b.ID, task, needs, func(all map[int64][]int64) error {
		if _, loop = inOrder(all); loop != nil {
			return errCycle
		}
		return nil
	})
	switch {
	case loop != nil:
		all, _ := b.Store.TeamTasks(b.ID) // only for the titles
		return task, cycleError(loop, func(seq int64) string {
			if at := slices.IndexFunc(all, func(task store.TeamTask) bool { return task.Seq == seq }); at >= 0 {
				return all[at].Title
			}
			return "?"
		})
	case !revised:
		return task, cmp.Or(err, fmt.Errorf("%s is in progress, completed or just changed, and stays as it is; add a new task", label(task)))
	}
	b.ring()
	return task, err
}

// Retry puts a task that has failed or was cancelled back on the board. A nil member leaves its assignee, and an empty one means any.
func (b *Board) Retry(name string, member *string, rights Rights) (store.TeamTask, error) {
	if member == nil {
		return b.revise(name, rights, nil, func(*store.TeamTask) {})
	}
	to, err := assignee(*member)
	if err != nil {
		return store.TeamTask{}, err
	}
	return b.revise(name, rights, nil, func(task *store.TeamTask) { task.AssignedTo = to })
}

// Cancel ends a task that is pending or in progress. Whoever holds it stops.
func (b *Board) Cancel(name string) (store.TeamTask, error) {
	task, err := b.find(name)
	if err != nil {
		return task, err
	}
	count, err := b.Store.CancelTeamTasks(b.ID, task.Seq, "", "The user cancelled it.", false, now())
	if count == 0 {
		return task, cmp.Or(err, fmt.Errorf("%s has ended already", label(task)))
	}
	b.ring()
	return task, err
}

var errCycle = errors.New("the dependencies form a cycle")

func cycleError(loop []int64, title func(int64) string) error {
	var titles []string
	for _, seq := range loop {
		titles = append(titles, "“"+title(seq)+"”")
	}
	return fmt.Errorf("%w: %.2000s; remove one of them", errCycle, strings.Join(titles, " needs "))
}

// inOrder lists tasks so that each follows those it needs, or else gives a cycle, which ends as it starts.
func inOrder(needs map[int64][]int64) (order, loop []int64) {
	const onPath, listed = 1, 2
	state := map[int64]int{}
	var visit func(task int64, path []int64)
	visit = func(task int64, path []int64) {
		switch {
		case loop != nil, state[task] == listed:
		case state[task] == onPath:
			loop = append(slices.Clone(path[slices.Index(path, task):]), task)
		default:
			state[task], path = onPath, append(path, task)
			for _, need := range needs[task] {
				visit(need, path)
			}
			state[task], order = listed, append(order, task)
		}
	}
	for _, task := range slices.Sorted(maps.Keys(needs)) {
		visit(task, nil)
	}
	return order, loop
}

// settle stores how a held task has ended, if its claim still holds.
func (b *Board) settle(task store.TeamTask) error {
	if err := b.expose(task.Stranger); err != nil {
		return err
	}
	task.Updated = now()
	settled, err := b.Store.SettleTeamTask(task)
	if !settled {
		return cmp.Or(err, errNotHeld)
	}
	b.ring()
	return nil
}

var errNotHeld = errors.New("you do not hold this task: it was never claimed, its lease has ended, or it was cancelled; nothing was recorded")
