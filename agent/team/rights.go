package team

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/tools"
)

// Rights are the most that work may do. A member has those of whoever started it, a task those of
// whoever wrote it, and the one works on the other under the narrower of the two.
type Rights struct {
	Mode           tools.Mode      `json:"mode"`
	Approvals      tools.Approvals `json:"approvals"`
	AskBeforeEdits bool            `json:"ask_before_edits,omitzero"`
	Exposed        bool            `json:"exposed,omitzero"`
	Allow          []string        `json:"allow,omitzero"`
	// AllowAll leaves Allow to the other side.
	AllowAll bool     `json:"allow_all,omitzero"`
	Deny     []string `json:"deny,omitzero"`
	// Purpose is set if unattended work began it, whose daily budget then holds.
	Purpose string `json:"purpose,omitzero"`
	// Depth counts the tasks that led to it.
	Depth int `json:"depth,omitzero"`
}

// UsersRights are those of a task that the user wrote, which narrows nothing but the mode.
func UsersRights(mode tools.Mode) Rights {
	return Rights{Mode: cmp.Or(mode, tools.ModeAgent), Approvals: tools.ApprovalsOff, AllowAll: true}
}

// within gives what both allow.
func (r Rights) within(other Rights) Rights {
	if other.Mode.Narrower(r.Mode) {
		r.Mode = other.Mode
	}
	if r.Approvals == tools.ApprovalsOff || other.Approvals == tools.ApprovalsDeny {
		r.Approvals = other.Approvals
	}
	if r.AllowAll {
		r.Allow, r.AllowAll = other.Allow, other.AllowAll
	} else if !other.AllowAll {
		r.Allow = slices.DeleteFunc(slices.Clone(r.Allow), func(pattern string) bool { return !slices.Contains(other.Allow, pattern) })
	}
	r.AskBeforeEdits, r.Exposed = r.AskBeforeEdits || other.AskBeforeEdits, r.Exposed || other.Exposed
	r.Deny = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Deny, other.Deny))))
	r.Purpose, r.Depth = cmp.Or(r.Purpose, other.Purpose), max(r.Depth, other.Depth)
	return r
}

func encode[T Rights | Profile](value T) []byte {
	data, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // they hold only strings, numbers and flags
	return data
}

func decode[T Rights | Profile](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	return value, err
}
