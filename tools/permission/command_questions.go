package permission

import (
	"cmp"
	"fmt"
	"slices"

	"sven/index/pathname"
)

func (r *ruling) askAboutParts() {
	if r.grantedWhole() {
		return
	}
	r.noteLosses()
	patterns := r.patterns()
	covered := func(part *part) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return r.covers(pattern, part) })
	}
	var open []*part
	var danger, change string
	needsWhole := r.careful() && r.found.unclear != ""
	// Only a sandbox keeps a command that reads, such as ls, from looking behind a fence.
	unfenced := r.Places.fenced && !r.confined
	for _, part := range r.found.parts {
		if (unfenced || part.peril() != "" || r.careful() && part.changes) && !covered(part) {
			open = append(open, part)
			danger, change = cmp.Or(danger, part.peril()), cmp.Or(change, part.change())
			needsWhole = needsWhole || part.vague
		}
	}
	// Leaving the sandbox takes a grant even for a command that only reads.
	if r.kind == UnsandboxedGrant && len(open) == 0 && !slices.ContainsFunc(r.found.parts, covered) {
		needsWhole = true
	}

	reason := cmp.Or(change, r.found.unclear)
	switch {
	case r.kind == UnsandboxedGrant && danger == "":
		reason = "The command would run outside the sandbox."
	case r.kind == UnsandboxedGrant:
		reason = "The command would run outside the sandbox, and " + danger + "."
	case danger != "":
		reason = danger + "."
	case r.confined:
		reason = "You chose to be asked before edits, and " + reason + "."
	case unfenced && reason == "":
		reason = "There is no sandbox here to keep a peer's command out of the home folder."
	default:
		reason = "There is no sandbox here, and " + reason + "."
	}
	if needsWhole {
		r.ask.add(reason, Grant{r.kind, exactly(r.command.Text)})
		return
	}
	for _, part := range open {
		r.ask.add(reason, Grant{r.kind, part.pattern()})
	}
}

// noteLosses makes a part dangerous if it destroys what undo cannot bring back.
func (r *ruling) noteLosses() {
	for _, write := range r.found.writes {
		if write.by != nil && write.by.peril() == "" && write.concern() == "" && r.loses(write) {
			write.by.endanger(write.loss())
		}
	}
}

func (r *ruling) loses(w write) bool {
	return w.how >= overwrite && !r.Places.granted(w.target, r.allow) && r.wouldLose(w.path)
}

// covers reports whether a pattern admits a part. A wildcard never stands for
// a hazard: the pattern's own words must have it too.
func (r *ruling) covers(pattern string, p *part) bool {
	if !p.matches(pattern) {
		return false
	}
	text, exact := literalText(pattern)
	if exact || len(p.hazards) == 0 {
		return !exact || !p.vague
	}
	var named []hazard
	for _, spelled := range examine(r.Places, r.command.Dir, text, false).parts {
		named = append(named, spelled.hazards...)
	}
	return !slices.ContainsFunc(p.hazards, func(h hazard) bool { return !slices.Contains(named, h) })
}

func (r *ruling) askAboutWrites() {
	whole := r.grantedWhole()
	for _, write := range r.found.writes {
		concern := write.concern()
		switch {
		case r.confined && r.Places.scratch(write.path):
		case isDevice(write.path):
			r.need(Grant{DeviceGrant, write.path}, "The command writes to the device "+write.path+".")
		case concern != "":
			r.needPath(write.target, write.scope(r.Places), concern)
		case write.by != nil, whole, r.Places.granted(write.target, r.allow):
		case r.loses(write):
			r.ask.add(fmt.Sprintf(cannotUndo, write.path), Grant{PathGrant, write.path})
		case r.careful():
			r.ask.add("The command writes to "+write.path+".", Grant{PathGrant, write.path})
		}
	}
	if r.found.change() == "" {
		return
	}
	dirs := []string{r.command.Dir}
	for _, part := range r.found.parts {
		if part.changes && part.dir != "" && !slices.Contains(dirs, part.dir) {
			dirs = append(dirs, part.dir)
		}
	}
	for i, dir := range dirs {
		if dir = Resolve(dir); r.Places.outside(dir) && (i == 0 || !r.confined || !r.Places.scratch(dir)) {
			r.needPath(r.Places.target(dir, dir), dir, "The command works in "+dir+", outside the workspace.")
		}
	}
}

func (r *ruling) askAboutAccess(wanted []Grant) {
	for _, grant := range wanted {
		reason := "The command asks for access to " + cmp.Or(grant.Value, "the network") + "."
		if grant.Kind == PortGrant {
			reason = "The command asks for access to port " + grant.Value + "."
		}
		if !r.confined {
			break
		} else if grant.Kind != PathGrant {
			r.need(grant, reason)
		} else if t := r.Places.target(grant.Value, grant.Value); t.concern() != "" {
			r.needPath(t, t.path, reason)
		}
	}
	for _, grant := range r.allow {
		denied := slices.ContainsFunc(r.deny, func(denial Grant) bool { return forbids(denial, grant) })
		if !r.ReadOnlyMode && !denied && r.grantable(grant) {
			r.open(grant)
		}
	}
}

func (r *ruling) need(grant Grant, reason string) {
	if !slices.Contains(r.allow, grant) {
		r.ask.add(reason, grant)
	}
	r.open(grant)
}

// needPath asks for scope, which holds the target, unless the target is granted.
func (r *ruling) needPath(t target, scope, reason string) {
	if !r.Places.granted(t, r.allow) {
		r.ask.add(reason, r.Places.grantFor(t, scope))
	} else if !t.credential {
		return
	}
	// Of credentials, only the one file that the command names is opened.
	if grant := (Grant{PathGrant, scope}); r.grantable(grant) || t.credential && !pathname.IsDir(scope) {
		r.open(grant)
	}
}

func (r *ruling) open(grant Grant) {
	if text := grant.String(); !slices.Contains(r.access, text) {
		r.access = append(r.access, text)
	}
}
