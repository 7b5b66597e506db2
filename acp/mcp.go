package acp

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"

	"sven/agent"
	"sven/protocol"
)

// mcpServer is an McpServer of any transport.
type mcpServer struct {
	Type    string      `json:"type"`
	Name    string      `json:"name"`
	Command string      `json:"command"`
	Args    []string    `json:"args"`
	Env     []nameValue `json:"env"`
	URL     string      `json:"url"`
	Headers []nameValue `json:"headers"`
}

type nameValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// mcpServers checks the client's servers. Its errors quote no value, since even a URL may hold a secret.
func (s *server) mcpServers(passed []mcpServer) (servers []agent.Server, err error) {
	strict := s.version > 1
	for _, given := range passed {
		server := agent.Server{Name: given.Name, Type: given.Type, Command: given.Command, Args: given.Args, URL: given.URL, Headers: map[string]string{}}
		if !strict {
			server.Type = cmp.Or(server.Type, "stdio")
		}
		switch {
		case server.Name == "", strict && slices.ContainsFunc(servers, func(other agent.Server) bool { return other.Name == server.Name }):
			return nil, protocol.Invalidf("each MCP server needs a name of its own, and %q is not one", server.Name)
		case server.Type == "stdio":
			if server.Command == "" || strict && !filepath.IsAbs(server.Command) {
				return nil, protocol.Invalidf("the MCP server %q needs the absolute path of its command", server.Name)
			}
		case server.Type == "http", server.Type == "sse" && !strict:
			if address, err := url.Parse(server.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
				return nil, protocol.Invalidf("the MCP server %q needs a url that starts with http:// or https://", server.Name)
			}
		default:
			return nil, protocol.Invalidf("the MCP server %q has the type %q; use stdio or http", server.Name, server.Type)
		}
		for _, variable := range given.Env {
			server.Env = append(server.Env, variable.Name+"="+variable.Value)
		}
		for _, header := range given.Headers {
			server.Headers[header.Name] = header.Value
		}
		servers = append(servers, server)
	}
	return servers, nil
}
