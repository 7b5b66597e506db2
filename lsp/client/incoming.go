package client

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	lsp "go.lsp.dev/protocol"

	"sven/protocol"
)

// work is what the server has said of its own state.
type work struct {
	// running holds the title of each open progress, by its token.
	running map[string]string
	// broken is true of a project that could not be loaded, and so has no build.
	loading, broken bool
	// buildDue says that the saved files have changed since the last build was asked for, and buildAsked that it has yet to begin.
	buildDue, buildAsked bool
	// buildStale says that what was pushed may be from an earlier build.
	buildStale bool
	// fault is why the project cannot be checked in full. A complaint lasts until the disk changes.
	fault, faultToken, complaint string
}

// handle answers every request, since a server may wait for any.
func (c *client) handle(_ context.Context, request *protocol.Request) (any, error) {
	result, err := c.take(request)
	return encode(result), err
}

func decoded[Params any](request *protocol.Request, use func(*Params) any) (any, error) {
	var params Params
	if err := lsp.Unmarshal(request.Params, &params); err != nil {
		return nil, request.BadParams(err)
	}
	return use(&params), nil
}

func (c *client) take(request *protocol.Request) (any, error) {
	switch request.Method {
	case lsp.MethodWorkspaceConfiguration:
		return decoded(request, c.configuration)
	case lsp.MethodWorkspaceWorkspaceFolders:
		return c.folders(), nil
	case lsp.MethodWorkspaceApplyEdit:
		return &lsp.ApplyWorkspaceEditResult{FailureReason: new("sven only reads diagnostics")}, nil
	case lsp.MethodWindowShowDocument:
		return &lsp.ShowDocumentResult{}, nil
	case lsp.MethodWindowLogMessage, lsp.MethodTelemetryEvent, lsp.MethodClientUnregisterCapability:
		return nil, nil
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.stir()
	switch request.Method {
	case listening:
		c.ready()
	case lsp.MethodTextDocumentPublishDiagnostics:
		return decoded(request, c.publish)
	case lsp.MethodClientRegisterCapability:
		return decoded(request, c.register)
	case lsp.MethodWindowWorkDoneProgressCreate:
		return decoded(request, c.createProgress)
	case lsp.MethodProgress:
		return decoded(request, c.progress)
	case lsp.MethodWindowShowMessage, lsp.MethodWindowShowMessageRequest:
		return decoded(request, c.showMessage)
	case "experimental/serverStatus":
		return decoded(request, c.status)
	case lsp.MethodWorkspaceDiagnosticRefresh:
		c.refreshes++
	default:
		if !strings.HasSuffix(request.Method, "/refresh") {
			return nil, protocol.Errorf(protocol.CodeUnknownMethod, "sven does not take %s", request.Method)
		}
	}
	return nil, nil
}

func (c *client) stir() {
	close(c.stirred)
	c.stirred = make(chan struct{})
}

// section finds a dotted name in the settings, or returns nil.
func (c *client) section(name string) jsontext.Value {
	value := jsontext.Value(c.Settings)
	for key := range strings.FieldsFuncSeq(name, func(char rune) bool { return char == '.' }) {
		var object map[string]jsontext.Value
		_ = json.Unmarshal(value, &object) // what is no object has no keys
		value = object[key]
	}
	return value
}

func (c *client) configuration(params *lsp.ConfigurationParams) any {
	answers := make([]jsontext.Value, len(params.Items))
	for i, item := range params.Items {
		if answers[i] = c.Settings; item.Section != nil {
			answers[i] = c.section(*item.Section)
		}
	}
	return answers
}

func (c *client) register(params *lsp.RegistrationParams) any {
	c.pulls = c.pulls || slices.ContainsFunc(params.Registrations, func(r lsp.Registration) bool { return r.Method == lsp.MethodTextDocumentDiagnostic })
	return nil
}

func (c *client) createProgress(params *lsp.WorkDoneProgressCreateParams) any {
	if c.Announces { // others create tokens that they never use
		c.work.running[text(params.Token)] = "starting work"
	}
	return nil
}

func (c *client) progress(params *lsp.ProgressParams) any {
	var value struct {
		Kind    string `json:"kind"`
		Title   string `json:"title"`
		Message string `json:"message"`
	}
	_ = protocol.Decode(params.Value, &value) // then it is of no kind
	w, token := &c.work, text(params.Token)
	c.lastActive = time.Now()
	switch {
	case value.Kind == "end" && token == w.faultToken:
		w.fault, w.faultToken = "", ""
	case value.Kind == "end":
		delete(w.running, token)
	case token == w.faultToken, value.Kind == "begin" && c.FaultTitle != "" && value.Title == c.FaultTitle:
		delete(w.running, token)
		w.fault, w.faultToken = value.Message, token
	case value.Kind == "begin":
		w.running[token], w.buildAsked = value.Title, w.buildAsked && !c.isBuild(token)
	}
	return nil
}

func (c *client) isBuild(token string) bool {
	return c.BuildToken != "" && strings.HasPrefix(token, c.BuildToken)
}

func (c *client) showMessage(params *lsp.ShowMessageParams) any {
	if params.Type == lsp.MessageTypeError {
		c.work.complaint = params.Message
	}
	return nil
}

type serverStatus struct {
	Health    string `json:"health"`
	Quiescent bool   `json:"quiescent"`
	Message   string `json:"message"`
}

func (c *client) status(params *serverStatus) any {
	w := &c.work
	w.loading, w.broken, w.fault = !params.Quiescent, params.Health == "error", ""
	// The gravest comes first. Trouble with the standard library's source does not touch the build.
	if first, _, _ := strings.Cut(params.Message, "\n"); w.broken || params.Health == "warning" && !strings.Contains(first, "sysroot") {
		w.fault = cmp.Or(params.Message, "the project cannot be loaded")
	}
	if w.loading { // which drops a build that is under way
		c.outdateBuild()
	}
	c.refreshes++
	return nil
}

func (c *client) outdateBuild() { c.work.buildDue, c.work.buildStale = c.Build != "", c.Build != "" }
