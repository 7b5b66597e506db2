package permission

import (
	"fmt"
	"slices"
	"testing"
)

func TestASurveyThatStartsFromAnothersSeesWhatIsNew(t *testing.T) {
	w, trees := newWorld(t), &Trees{}
	hidden := func() []string {
		places := NewPlaces(w.home, []string{w.path(".")}, nil, nil)
		places.Trees = trees
		return places.Survey().Hidden
	}
	w.write("a/b/file", "")
	hidden()
	w.write("a/b/.env", "TOKEN=abc\n")
	if got := hidden(); !slices.Contains(got, w.path("a/b/.env")) {
		t.Error(got)
	}
}

func TestTreesKeepTheLatestRoots(t *testing.T) {
	var trees Trees
	used, unused := trees.of("/used"), trees.of("/unused")
	for i := range keptTrees {
		if trees.of(fmt.Sprint("/", i)); trees.of("/used") != used {
			t.Fatal("a root in use was forgotten")
		}
	}
	if trees.of("/unused") == unused || len(trees.recent) != keptTrees {
		t.Errorf("%d roots are kept", len(trees.recent))
	}
}
