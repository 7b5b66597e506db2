package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"

	"sven/agent"
	"sven/tools"
)

const (
	maxShownResources = 100
	maxAttachment     = 1 << 20
)

// resource is an entry of either list: resources have a URI, and templates a Template.
type resource struct {
	URI         string `json:"uri"`
	Template    string `json:"uriTemplate"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// resources gives, along with an error, those that were listed before it.
func (s *server) resources(ctx context.Context) ([]resource, error) {
	fixed, err := pages(ctx, s.do, "resources", func(ctx context.Context, l *link, page mcp.PaginatedRequest) error {
		return sent(l.client.ListResourcesByPage(ctx, mcp.ListResourcesRequest{PaginatedRequest: page}))
	})
	if err != nil {
		return decodeAll[resource](fixed), err
	}
	templates, err := pages(ctx, s.do, "resourceTemplates", func(ctx context.Context, l *link, page mcp.PaginatedRequest) error {
		return sent(l.client.ListResourceTemplatesByPage(ctx, mcp.ListResourceTemplatesRequest{PaginatedRequest: page}))
	})
	return decodeAll[resource](append(templates, fixed...)), err
}

func (s *server) showResources(ctx context.Context, filter string) (string, error) {
	all, err := s.resources(ctx)
	if err != nil && len(all) == 0 {
		return "", err
	}
	var lines []string
	mask := s.masker()
	for _, r := range all {
		line := mask(strings.TrimSuffix(fmt.Sprintf("%s%s %s: %s", r.URI, r.Template, r.Name, r.Description), ": "))
		if strings.Contains(strings.ToLower(line), strings.ToLower(filter)) {
			lines = append(lines, oneLine(line, len(r.URI+r.Template)+maxTitle))
		}
	}
	if more := len(lines) - maxShownResources; more > 0 {
		lines = append(lines[:maxShownResources], fmt.Sprintf("(and %d more; narrow the list with a filter)", more))
	}
	if err != nil {
		lines = append(lines, fmt.Sprintf("(the list is not whole: %v)", err))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No resources were found."), nil
}

func (s *server) read(ctx context.Context, permit tools.Permit, uri string) ([]content, error) {
	var answer struct {
		Contents []content `json:"contents"`
	}
	err := s.do(ctx, permit, func(ctx context.Context, l *link, meta *mcp.Meta) error {
		return sent(l.client.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri, Meta: meta}}))
	}, &answer)
	return answer.Contents, err
}

func (s *server) resourceTools() []tools.Tool {
	type listArgs struct {
		Filter string `json:"filter,omitzero" doc:"Only the lines that hold this text"`
	}
	type readArgs struct {
		URI string `json:"uri" doc:"From the list or a link, or a template with its {parts} filled in"`
	}
	return []tools.Tool{
		tools.New(qualified(s.Name, "list_resources"), "List the resources (documents and data) of the MCP server "+s.Name+", each with its URI or URI template.",
			func(_ context.Context, a listArgs) (*tools.Action, error) {
				// It sends the server nothing of the model's, and so needs no approval.
				view := tools.View{Title: s.Name + ": list resources", Kind: tools.KindRead}
				return tools.Act(tools.Reads, view, func(ctx context.Context) (string, error) { return s.showResources(ctx, a.Filter) }), nil
			}),
		tools.New(qualified(s.Name, "read_resource"), "Read a resource of the MCP server "+s.Name+".",
			func(_ context.Context, a readArgs) (*tools.Action, error) {
				arguments, err := json.Marshal(a)
				return s.action("read_resource", arguments, func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
					contents, err := s.read(ctx, permit, a.URI)
					return s.result(contents), err
				}), err
			}),
	}
}

// attach is /mcp-attach.
func (set *Set) attach(ctx context.Context, user tools.User, argument string) ([]agent.Block, error) {
	name, rest := set.cutName(argument)
	uri, message := cutWord(rest)
	s, err := set.find(name)
	if err == nil && uri == "" {
		uri, err = s.pickResource(ctx, user)
	}
	if err != nil {
		return nil, err
	}
	contents, err := s.read(ctx, tools.Permit{User: user}, uri)
	if err != nil {
		return nil, err
	}
	blocks, size := s.blocks(contents), 0
	for _, block := range blocks {
		size += len(block.Text)
	}
	if size > maxAttachment {
		return nil, fmt.Errorf("%s holds over %d MiB of text, which is too much to attach", uri, maxAttachment>>20)
	}
	return append([]agent.Block{{Text: message + " "}}, blocks...), nil
}

func (s *server) pickResource(ctx context.Context, user tools.User) (string, error) {
	all, err := s.resources(ctx)
	if err != nil && len(all) == 0 {
		return "", err
	}
	field := tools.Field{Name: "uri", Title: "Resource", Open: true}
	all = slices.DeleteFunc(all, func(r resource) bool { return r.URI == "" })
	for _, r := range all[:min(len(all), maxShownResources)] {
		field.Options = append(field.Options, tools.Option{Value: r.URI, Label: oneLine(cmp.Or(r.Name, r.URI), maxTitle)})
	}
	filled, err := user.Ask(ctx, tools.Form{Message: "Attach a resource of " + s.Name + ".", Fields: []tools.Field{field}})
	if chosen := filled["uri"]; len(chosen) > 0 {
		return chosen[len(chosen)-1], nil
	}
	if err == nil || errors.Is(err, tools.ErrNobodyToAsk) {
		err = fmt.Errorf("name a resource, as in /mcp-attach %s URI; /mcp resources %[1]s lists them", s.Name)
	}
	return "", err
}
