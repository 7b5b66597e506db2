package permission

import (
	"slices"
	"sync"
)

// keptTrees is how many roots' folders are remembered for conversations to come.
const keptTrees = 4

// Trees lets a new conversation's survey start from what earlier ones found, and so read only the folders that have changed.
// Every survey still looks at each folder's stamp. The nil value keeps nothing.
type Trees struct {
	mu     sync.Mutex
	recent []*tree
}

// tree is a root's folders, which its lock guards.
type tree struct {
	sync.Mutex
	top folder
}

func (t *Trees) of(root string) *tree {
	found := &tree{top: folder{path: root}}
	if t == nil {
		return found
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.recent, func(known *tree) bool { return known.top.path == root }); at >= 0 {
		found = t.recent[at]
		t.recent = slices.Delete(t.recent, at, at+1)
	} else if len(t.recent) == keptTrees {
		t.recent = slices.Delete(t.recent, 0, 1)
	}
	t.recent = append(t.recent, found)
	return found
}

// known lists the folders and the notable paths of the last survey.
func (t *tree) known() (folders, notable []string) {
	t.Lock()
	defer t.Unlock()
	for rest := []*folder{&t.top}; len(rest) > 0; rest = append(rest[1:], rest[0].children...) {
		folders, notable = append(folders, rest[0].path), append(notable, rest[0].notable...)
	}
	return folders, notable
}
