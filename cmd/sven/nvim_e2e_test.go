//go:build e2e

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	at "sven/agent/agenttest"
)

// The scripted model fails the test if any of these histories is one that its vendor would refuse.
func TestNvimRandomRevisionsKeepTheHistoryValid(t *testing.T) {
	eachDialect(t, func(t *testing.T, setup at.Setup) {
		setup.Files = files{"f": "text\n"}
		v, random := startStandInVim(t, setup), rand.New(rand.NewPCG(7, 1))
		look := at.Call{Name: "read_file", Args: `{"path":"f"}`}
		changes := 0
		for round := range 25 {
			v.turn(fmt.Sprint("message ", round, "."), at.Reply{Thought: "hm", Text: list{"looking"}, Calls: []at.Call{look, look}}, at.Reply{Thought: "more", Calls: []at.Call{look}})
			var pieces []vimPiece
			v.until("", func() bool { pieces = slices.Clone(v.pages[vimChatPage]); return true })
			for range 4 {
				method := list{"remove", "remove", "remove", "revise", "truncate", "undo", "redo"}[random.IntN(7)]
				if strings.Contains(v.act(method, pieces[random.IntN(len(pieces))].key, "new words"), "replies.done") {
					changes++
				}
			}
		}
		if v.turn("end"); changes < 40 {
			t.Errorf("only %d changes were made", changes)
		}
	})
}
