package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sven/agent/model"
	"sven/tools"
)

// runKey finds the running turn, for the tools that act on the conversation itself.
type runKey struct{}

func running(ctx context.Context) *run { return ctx.Value(runKey{}).(*run) }

// maxOffered is the most tools that vendors take in a request.
const maxOffered = 128

// toolbox knows which tools a conversation has, and which it offers.
type toolbox struct {
	everyday []tools.Tool
	specs    []model.Tool
	groups   []tools.Group
}

func newToolbox(kit *Kit, ownsMode bool) *toolbox {
	box := &toolbox{everyday: slices.Concat(kit.Tools, []tools.Tool{todoTool(), questionTool()}), groups: kit.Groups}
	if ownsMode {
		box.everyday = append(box.everyday, modeTool())
	}
	if box.everyday = append(box.everyday, loadTool()); kit.Branch != nil {
		box.everyday = append(box.everyday, taskTool())
	}
	for _, tool := range box.everyday {
		box.specs = append(box.specs, offer(tool.Spec()))
	}
	return box
}

// ToolNames lists every tool that a conversation with the kit could call.
func (k *Kit) ToolNames(ctx context.Context) (names []string) {
	for _, tool := range tools.All(ctx, newToolbox(k, true).everyday, k.Groups) {
		names = append(names, tool.Spec().Name)
	}
	return names
}

func offer(spec tools.Spec) model.Tool {
	return model.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema}
}

// offered lists the everyday tools, then those of the loaded groups. One that is still starting joins a later request.
func (b *toolbox) offered(loaded []string) []model.Tool {
	specs := slices.Clip(b.specs)
	for _, name := range loaded {
		group, err := b.group(name)
		if err != nil {
			continue // it has left the settings since
		}
		for _, tool := range group.Offered(maxOffered - len(specs)) {
			spec := tool.Spec()
			if !slices.ContainsFunc(specs, func(other model.Tool) bool { return other.Name == spec.Name }) {
				specs = append(specs, offer(spec))
			}
		}
	}
	return specs[:min(len(specs), maxOffered)] // the rest still work by name
}

func (b *toolbox) group(name string) (tools.Group, error) {
	var names []string
	for _, group := range b.groups {
		if group.Name() == name {
			return group, nil
		}
		names = append(names, group.Name())
	}
	return nil, fmt.Errorf("there is no group %q; use one of: %s%s", name, strings.Join(names, ", "), ifNotSetUp(name))
}

// find returns a tool by its right name, whether its group is loaded or not.
func (b *toolbox) find(ctx context.Context, name string) (tools.Tool, error) {
	tool, err := tools.Find(ctx, name, b.everyday, b.groups)
	if !errors.Is(err, tools.ErrNoSuchTool) {
		return tool, err
	}
	if instead := tools.Successor(name); instead != "" {
		return nil, fmt.Errorf("there is no tool %q; %s", name, instead)
	}
	if at := slices.IndexFunc(b.groups, func(group tools.Group) bool { return group.Holds(name) }); at >= 0 {
		return nil, fmt.Errorf("there is no tool %q; load_tools shows those of the group %q: %s", name, b.groups[at].Name(), b.groups[at].Summary())
	}
	return nil, fmt.Errorf("there is no tool %q; use one of: %s%s", name, strings.Join(toolNames(b.specs), ", "), ifNotSetUp(name))
}

// ifNotSetUp only supposes, since a subagent or a peer may lack what the user has.
func ifNotSetUp(name string) string {
	if remedy := tools.Setup(name); remedy != "" {
		return ". If the user wants it and does not have it, they can " + remedy
	}
	return ""
}

func toolNames(specs []model.Tool) []string {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return names
}

// converse is an action on the conversation, whose work gives the text of its result.
func converse(title string, kind tools.Kind, work func(context.Context, *run) (string, error)) *tools.Action {
	return tools.Act(tools.Converses, tools.View{Title: title, Kind: kind}, func(ctx context.Context) (string, error) { return work(ctx, running(ctx)) })
}

func (r *run) load(group string) error {
	if slices.Contains(r.log.groups, group) {
		return nil
	}
	return r.log.append(r.lock, loaded{group})
}

func loadTool() tools.Tool {
	type args struct {
		Group string `json:"group"`
	}
	return tools.New("load_tools", "Add a group's tools to those you can call.",
		func(_ context.Context, a args) (*tools.Action, error) {
			return converse("Load the "+a.Group+" tools", tools.KindOther, func(ctx context.Context, r *run) (string, error) {
				group, err := r.toolbox.group(a.Group)
				if err == nil {
					_, err = group.Tools(ctx)
				}
				if err == nil {
					err = r.load(a.Group)
				}
				if err != nil {
					return "", err
				}
				earlier := r.toolbox.offered(r.log.groups[:slices.Index(r.log.groups, a.Group)])
				return fmt.Sprintf("Loaded %d tools.", len(group.Offered(maxOffered-len(earlier)))), nil
			}), nil
		})
}

func modeTool() tools.Tool {
	type args struct {
		Mode string `json:"mode" enum:"agent,plan,research"`
	}
	return tools.New("switch_mode", "Change the mode. plan and research cannot change files. Moving toward agent asks the user, so present your plan first.",
		func(ctx context.Context, a args) (*tools.Action, error) {
			mode := tools.Mode(a.Mode)
			action := converse("Switch to "+a.Mode+" mode", tools.KindMode, func(_ context.Context, r *run) (string, error) {
				return "The mode is now " + a.Mode + ".", r.SetMode(mode)
			})
			if running(ctx).State().Mode.Narrower(mode) {
				action.Effect = tools.Escalates
			}
			return action, nil
		})
}
