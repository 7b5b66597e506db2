package lsp

import (
	"context"
	"slices"

	wire "go.lsp.dev/protocol"

	"sven/protocol"
)

// client is what the editor can do, and what its user has chosen.
type client struct {
	encoding wire.PositionEncodingKind
	// pulls is true if it both asks for diagnostics, and can be told to ask again. pullsWhole is true if it is offered the workspace's too.
	pulls, pullsWhole                    bool
	appliesEdits, versionsEdits, creates bool
	progress, showsDocuments             bool
	nestsSymbols, takesActions           bool
	options
}

// options are the initializationOptions.
type options struct {
	// SyntaxErrors is reliable, all or off.
	SyntaxErrors string `json:"syntaxErrors"`
}

// given is the zero value for a part that the editor left out.
func given[T any](part *T) (value T) {
	if part != nil {
		value = *part
	}
	return value
}

func describeClient(capabilities wire.ClientCapabilities) client {
	workspace, document, window := given(capabilities.Workspace), given(capabilities.TextDocument), given(capabilities.Window)
	edits := given(workspace.WorkspaceEdit)
	c := client{
		encoding:       wire.PositionEncodingKindUTF16,
		pulls:          document.Diagnostic != nil && given(given(workspace.Diagnostics).RefreshSupport),
		appliesEdits:   given(workspace.ApplyEdit),
		versionsEdits:  given(edits.DocumentChanges),
		creates:        given(edits.DocumentChanges) && slices.Contains(edits.ResourceOperations, wire.ResourceOperationKindCreate),
		progress:       given(window.WorkDoneProgress),
		showsDocuments: given(window.ShowDocument).Support,
		nestsSymbols:   given(given(document.DocumentSymbol).HierarchicalDocumentSymbolSupport),
		takesActions:   given(document.CodeAction).CodeActionLiteralSupport.CodeActionKind.ValueSet != nil,
	}
	known := []wire.PositionEncodingKind{wire.PositionEncodingKindUTF8, wire.PositionEncodingKindUTF16, wire.PositionEncodingKindUTF32}
	for _, offered := range slices.Backward(given(capabilities.General).PositionEncodings) {
		if slices.Contains(known, offered) {
			c.encoding = offered
		}
	}
	return c
}

func (s *server) initialize(_ context.Context, params *wire.InitializeParams, _ func()) (any, error) {
	s.client = describeClient(params.Capabilities)
	// Offered the workspace's diagnostics, Neovim answers a refresh with those alone, and leaves its open files stale.
	s.client.pullsWhole = s.client.pulls && params.ClientInfo.Name != "Neovim"
	if params.InitializationOptions.Kind() == '{' { // Lua sends an empty table as a list
		err := protocol.Decode(params.InitializationOptions, &s.client.options)
		if err != nil || !slices.Contains([]string{"", "reliable", "all", "off"}, s.client.SyntaxErrors) {
			return nil, protocol.Invalidf(`the option syntaxErrors must be "reliable", "all" or "off"`)
		}
	}
	folders, _ := params.WorkspaceFolders.Get()
	if root := params.RootURI; len(folders) == 0 && root != nil { //nolint:staticcheck // editors without folders send only this
		folders = []wire.WorkspaceFolder{{URI: *root}}
	}
	s.didChangeFolders(&wire.DidChangeWorkspaceFoldersParams{Event: wire.WorkspaceFoldersChangeEvent{Added: folders}})
	s.phase = serving

	capabilities := wire.ServerCapabilities{
		PositionEncoding:        s.client.encoding,
		TextDocumentSync:        &wire.TextDocumentSyncOptions{OpenClose: new(true), Change: new(wire.TextDocumentSyncKindIncremental), Save: wire.Boolean(true)},
		DocumentSymbolProvider:  wire.Boolean(true),
		WorkspaceSymbolProvider: wire.Boolean(true),
		CodeActionProvider:      wire.Boolean(true),
		ExecuteCommandProvider:  wire.ExecuteCommandOptions{Commands: []string{commandReview, commandFix, commandExplain, commandDismiss}},
		Workspace: &wire.WorkspaceOptions{
			WorkspaceFolders: &wire.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: wire.Boolean(true)},
			FileOperations: &wire.FileOperationOptions{DidRename: wire.FileOperationRegistrationOptions{
				Filters: []wire.FileOperationFilter{{Scheme: new("file"), Pattern: wire.FileOperationPattern{Glob: "**"}}},
			}},
		},
	}
	if s.client.pulls {
		capabilities.DiagnosticProvider = &wire.DiagnosticOptions{Identifier: new(source), WorkspaceDiagnostics: s.client.pullsWhole}
	}
	return &wire.InitializeResult{Capabilities: capabilities, ServerInfo: wire.ServerInfo{Name: "sven", Version: wire.NewOptional(s.Version)}}, nil
}
