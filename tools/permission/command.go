package permission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sven/index/pathname"
)

// Command is a shell command and what it asks of the sandbox.
type Command struct {
	Text, Dir   string
	Unsandboxed bool
	// Access lists the network, port, path and device grants that it wants.
	Access []string
}

// Command judges a shell command by its syntax tree, without running any of it.
func (p Policy) Command(c Command) Verdict {
	r := ruling{Policy: p, command: c, deny: p.grants(p.Deny), confined: p.Sandboxed && !c.Unsandboxed}
	r.command.Text = strings.TrimSpace(c.Text)
	r.allow, r.survey = p.grants(p.Allow), sync.OnceValue(p.Places.Survey)
	r.found = examine(p.Places, c.Dir, c.Text, !r.confined)
	if p.Sandboxed && c.Unsandboxed {
		r.kind = UnsandboxedGrant
	}
	wanted, err := r.wantedAccess()
	if err != nil {
		return refuse("%v.", err)
	}
	if refusal, refused := r.refusal(wanted); refused {
		return refusal
	}

	if r.confined {
		r.excuseScratch(wanted)
	}
	r.askAboutParts()
	r.askAboutWrites()
	if r.confined {
		if why := cmp.Or(r.writesHidden(), r.weighGit()); why != "" {
			return refuse("%s.", why)
		}
	}
	r.askAboutAccess(wanted)
	if r.found.reach != "" {
		r.ask.add("Without a sandbox, "+r.found.reach+".", Grant{})
	}

	verdict := r.ask.verdict()
	verdict.ReadOnly, verdict.Access = r.found.change() == "", r.access
	switch {
	case verdict.Reason != "":
		return verdict
	case verdict.ReadOnly:
		verdict.Reason = "The command only reads."
	case r.confined:
		verdict.Reason = "The command runs in the sandbox."
	default:
		verdict.Reason = "Grants cover the command."
	}
	verdict.Decision = Allow
	return verdict
}

// ruling weighs what a command was found to do against a policy.
type ruling struct {
	Policy
	command     Command
	found       findings
	allow, deny []Grant
	survey      func() Survey
	confined    bool
	kind        GrantKind // of the patterns that can cover the command

	ask    questions
	access []string
}

func (r *ruling) wantedAccess() (wanted []Grant, err error) {
	for _, text := range r.command.Access {
		grant, err := r.parse(text)
		switch {
		case err != nil:
			return nil, err
		case !grant.opensSandbox():
			return nil, fmt.Errorf("%q is not a kind of access; use network, port:N, path:/dir or device:/dev/name", text)
		case !r.grantable(grant):
			return nil, fmt.Errorf("%s would expose credentials, a disk or the whole home folder; ask for something narrower", text)
		}
		wanted = append(wanted, grant)
	}
	return wanted, nil
}

func (r *ruling) grantable(grant Grant) bool {
	switch path := grant.Value; grant.Kind {
	case PathGrant:
		return !r.Places.tooWide(path) && !r.Places.Credential(path) && !isDevice(path) && !pathname.Within("/proc", path)
	case DeviceGrant:
		return !isDisk(Resolve(path))
	}
	return grant.opensSandbox()
}

func (r *ruling) refusal(wanted []Grant) (Verdict, bool) {
	if r.found.refusal != "" {
		return refuse("%s.", r.found.refusal), true
	}
	for _, denial := range r.deny {
		if r.denies(denial) || slices.ContainsFunc(wanted, func(want Grant) bool { return forbids(denial, want) }) {
			return refuse(deniedBy, denial), true
		}
	}
	for _, write := range r.found.writes {
		if refusal, refused := r.refusesWrite(write.target, r.deny); refused {
			return refusal, true
		}
	}
	if !r.ReadOnlyMode {
		return Verdict{}, false
	}
	if r.command.Unsandboxed || len(wanted) > 0 {
		return refuse(changesNothing, "the command asks for more than the sandbox gives"), true
	}
	change := r.found.change()
	return refuse(changesNothing, change), change != ""
}

func (r *ruling) denies(denial Grant) bool {
	if denial.Kind == PathGrant {
		return slices.ContainsFunc(r.found.opened, func(path string) bool { return withinFold(denial.Value, Resolve(path)) })
	}
	if denial.Kind != CommandGrant && (denial.Kind != UnsandboxedGrant || r.confined) {
		return false
	}
	return matchCommand(denial.Value, r.command.Text) || slices.ContainsFunc(r.found.parts, func(part *part) bool {
		return part.matches(denial.Value) || matchCommand(denial.Value, part.plain)
	})
}

func forbids(denial, access Grant) bool {
	return denial == access || denial.Kind == PathGrant && access.Kind == PathGrant &&
		(withinFold(denial.Value, access.Value) || withinFold(access.Value, denial.Value))
}

// careful reports whether an ordinary change needs a grant.
func (r *ruling) careful() bool { return !r.confined || r.AskEdits }

func (r *ruling) patterns() (patterns []string) {
	for _, grant := range r.allow {
		if grant.Kind == UnsandboxedGrant || grant.Kind == r.kind {
			patterns = append(patterns, grant.Value)
		}
	}
	return patterns
}

// grantedWhole reports whether a pattern without wildcards spells out the entire command.
func (r *ruling) grantedWhole() bool {
	return slices.ContainsFunc(r.patterns(), func(pattern string) bool {
		text, exact := literalText(pattern)
		return exact && text == r.command.Text
	})
}
