package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/urfave/cli/v3"

	"sven/agent"
	"sven/agent/headless"
	"sven/cmd/internal/launch"
	"sven/tools"
)

func toolCommand() *cli.Command {
	return &cli.Command{
		Name:   "tool",
		Usage:  "run one of the agent's tools, without a model",
		Action: withoutArguments(listTools),
		Commands: []*cli.Command{
			{Name: "list", Usage: "list the tools", Action: withoutArguments(listTools)},
			{
				Name: "call", Usage: "run a tool; with no arguments, show its schema", ArgsUsage: "NAME [KEY=VALUE...]", Action: withApp(callTool),
				Flags: []cli.Flag{&cli.StringFlag{Name: "json", Usage: "the arguments, as one JSON `OBJECT`"}},
			},
		},
	}
}

// equip makes a kit that belongs to no conversation.
func equip(in invocation, how func(string, agent.Options) (*agent.Kit, error)) (*agent.Kit, error) {
	kit, err := how(uuid.NewString(), agent.Options{Dir: in.dir})
	if err != nil {
		return nil, usageError("%w", err)
	}
	return kit, nil
}

func relayWarnings(kit *agent.Kit) {
	warnEach(kit.Warnings())
	if kit.Untrusted != nil {
		warn(kit.Untrusted.Notice)
	}
}

func listTools(ctx context.Context, in invocation) error {
	in.app.ForOneCall("")
	kit, err := equip(in, in.app.EquipWithServers)
	if err != nil {
		return err
	}
	defer kit.Close()
	all := tools.All(ctx, kit.Tools, kit.Groups)
	relayWarnings(kit)
	table := newTable(os.Stdout)
	for _, tool := range all {
		spec := tool.Spec()
		sentence, _, _ := strings.Cut(strings.Join(strings.Fields(spec.Description), " "), ". ")
		fmt.Fprintf(table, "%s\t%s\n", spec.Name, strings.TrimSuffix(sentence, "."))
	}
	return table.Flush()
}

func callTool(ctx context.Context, in invocation) error {
	if !in.Args().Present() {
		return usageError("name a tool, as in: %s grep pattern=TODO", in.FullName())
	}
	name := tools.Canonical(in.Args().First())
	in.app.ForOneCall(name)
	launch.CollectLess()
	kit, err := equip(in, in.app.EquipLightly)
	if err != nil {
		return err
	}
	tool, err := tools.Find(ctx, name, kit.Tools, kit.Groups)
	if err != nil { // it may be an MCP server's
		kit.Close()
		if kit, err = equip(in, in.app.EquipWithServers); err != nil {
			return err
		}
		tool, err = tools.Find(ctx, name, kit.Tools, kit.Groups)
	}
	defer kit.Close()
	if errors.Is(err, tools.ErrNoSuchTool) {
		return usageError("there is no tool %q; %s", name, cmp.Or(tools.Successor(name), whyAbsent(name)))
	} else if err != nil {
		return err
	}
	relayWarnings(kit)
	if in.NArg() == 1 && !in.IsSet("json") {
		return showSpec(tool.Spec())
	}
	args, err := toolArguments(tool.Spec(), in.String("json"), in.Args().Tail())
	if err != nil {
		return usageError("%w", err)
	}
	result := agent.NewDirect(kit, in.mode).Call(ctx, tools.User{Approve: refuse, Notify: warn}, tool, args, io.Discard)
	if ctx.Err() != nil {
		return errInterrupted
	}
	if _, err := fmt.Println(strings.TrimSuffix(result.Text, "\n")); err != nil || result.Failed {
		return exitError{headless.ExitError, err}
	}
	return nil
}

func whyAbsent(tool string) string {
	switch tool {
	case agent.TaskTool, "todo", "ask_question", "switch_mode", "load_tools", "context_query", "context_reduce":
		return "it works only in a conversation"
	}
	return cmp.Or(tools.Setup(tool), "see sven tool list")
}

func showSpec(spec tools.Spec) error {
	schema := jsontext.Value(spec.Schema)
	if err := schema.Indent(jsontext.WithIndent("  ")); err != nil {
		return err
	}
	_, err := fmt.Printf("%s: %s\n\n%s\n", spec.Name, spec.Description, schema)
	if !bytes.Contains(spec.Schema, []byte(`"required"`)) {
		fmt.Fprintln(os.Stderr, "To run it without arguments, add --json '{}'.")
	}
	return err
}

// toolArguments adds KEY=VALUE pairs to a JSON object. A value is text unless the schema gives its key another type.
func toolArguments(spec tools.Spec, object string, pairs []string) ([]byte, error) {
	var given map[string]jsontext.Value
	if err := json.Unmarshal([]byte(cmp.Or(object, "{}")), &given); err != nil || given == nil {
		return nil, fmt.Errorf(`--json takes one JSON object, such as '{"path":"a.txt"}', and not %s`, object)
	}
	var schema struct {
		Properties map[string]struct {
			Type jsontext.Value `json:"type"`
		} `json:"properties"`
	}
	_ = json.Unmarshal(spec.Schema, &schema) // an MCP server's schema may be of any shape
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not KEY=VALUE; put quotes round a value that has spaces", pair)
		}
		if given[key] != nil {
			return nil, fmt.Errorf("%s is given twice", key)
		}
		value := jsontext.Value(text)
		if property, known := schema.Properties[key]; !known || bytes.Contains(property.Type, []byte(`"string"`)) || !value.IsValid() {
			var err error
			if value, err = json.Marshal(text); err != nil {
				return nil, fmt.Errorf("the value of %s is not valid UTF-8", key)
			}
		}
		given[key] = value
	}
	return json.Marshal(given, json.Deterministic(true))
}

func refuse(_ context.Context, request tools.Request) (tools.Answer, error) {
	warn(request.Unanswered())
	return tools.Deny, tools.ErrNobodyToAsk
}
