package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/coder/websocket"

	"sven/tools/neat"
)

// Node is how to reach one.
type Node struct {
	URL   *url.URL
	Token string
	// TLS may be nil, for the system's certificates.
	TLS *tls.Config
	// paired, if set, gives a connection that needs neither TLS nor the token.
	paired func(context.Context) (net.Conn, error)
}

// Paired is a node that knows this device, over connections that prove both ends.
func Paired(id string, connect func(context.Context) (net.Conn, error)) Node {
	return Node{URL: &url.URL{Scheme: "sven", Host: id}, paired: connect}
}

// ParseURL reads a node's address as people give it. It refuses one that would show the token to the network.
func ParseURL(address string) (*url.URL, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "wss://" + address
	}
	parsed, err := url.Parse(address)
	if err == nil {
		parsed.Scheme = strings.Replace(parsed.Scheme, "http", "ws", 1)
	}
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || parsed.RawQuery != "" || parsed.Scheme != "wss" && parsed.Scheme != "ws" {
		return nil, errors.New("the node's URL must look like wss://127.0.0.1:18790/ws") // it may hold a secret, and so is not shown
	}
	if host := parsed.Hostname(); parsed.Scheme == "ws" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("ws:// would send the token to %s unencrypted; use wss://", host)
	}
	if parsed.Path == "" || parsed.Path == "/" {
		parsed.Path = "/ws"
	}
	return parsed, nil
}

// caller makes one request to a node.
type caller struct {
	*http.Client
	address url.URL
	header  http.Header
}

// ownError is a paired connection's, which names its cause and remedy itself.
type ownError struct{ error }

func (n Node) caller() (caller, error) {
	transport := &http.Transport{TLSClientConfig: n.TLS}
	c := caller{
		Client:  &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		address: *n.URL, header: http.Header{},
	}
	switch {
	case n.paired != nil:
		c.address.Scheme, c.address.Path = "ws", "/ws"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := n.paired(ctx)
			if err != nil {
				return nil, ownError{err}
			}
			return conn, nil
		}
	case n.Token == "":
		return c, errors.New("the node needs its token: set SVEN_NODE_TOKEN, or pass --token. `sven node regenerate-token` makes a new one")
	default:
		c.header.Set("Authorization", "Bearer "+n.Token)
	}
	return c, nil
}

const largestAnswer = 128 << 20

// Get reads one of the node's routes, whose path is escaped.
func (n Node) Get(ctx context.Context, path string) ([]byte, error) {
	c, err := n.caller()
	if err != nil {
		return nil, err
	}
	defer c.CloseIdleConnections()
	c.Timeout = 4 * patience
	c.address.Scheme, c.address.Path = strings.Replace(c.address.Scheme, "ws", "http", 1), strings.TrimSuffix(c.address.Path, "/ws")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address.String()+path, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header = c.header
	response, err := c.Do(request)
	if err != nil {
		return nil, n.explain(err, nil)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, n.explain(nil, response)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer+1))
	if len(answer) > largestAnswer {
		return nil, fmt.Errorf("the node's answer is over %d MiB; use `sven chats export` on the node's machine", largestAnswer>>20)
	}
	return answer, err
}

// Dial attaches to a door of the node.
func (n Node) Dial(ctx context.Context, hello Hello) (*Link, error) {
	c, err := n.caller()
	if err != nil {
		return nil, err
	}
	defer c.CloseIdleConnections()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c.address.RawQuery = hello.query()
	socket, response, err := websocket.Dial(limited, c.address.String(), &websocket.DialOptions{ //nolint:bodyclose // the library does
		HTTPClient: c.Client, HTTPHeader: c.header, Subprotocols: []string{string(hello.Door)},
	})
	if err != nil {
		return nil, n.explain(err, response)
	}
	if socket.Subprotocol() != string(hello.Door) {
		_ = socket.CloseNow()
		return nil, fmt.Errorf("the node at %s does not speak %s; run the same version of sven on both sides", n.URL, hello.Door)
	}
	return newLink(socket, hello.Door), nil
}

func (n Node) explain(err error, response *http.Response) error {
	if response != nil {
		if n.URL.Scheme == "ws" && response.StatusCode == http.StatusBadRequest && response.Header.Get("Content-Type") == "" {
			return fmt.Errorf("%s seems to want TLS; begin the URL with wss://", n.URL)
		}
		if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") || response.StatusCode == http.StatusNotFound {
			return fmt.Errorf("%s is no node: it answers %s. `sven node status` on the node shows its URL", n.URL, response.Status)
		}
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024)) // its start will do
		return fmt.Errorf("the node at %s refused: %s", n.URL, strings.TrimSpace(string(reason)))
	}
	if own, ok := errors.AsType[ownError](err); ok {
		return own.error
	}
	err = neat.WithoutURL(err)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of the node at %s is not trusted (%w). Save what `sven node export-ca` prints there, and set SVEN_NODE_CA to that file; "+
			"the node's http.tls_san_extra must list %s", n.URL, untrusted.Err, n.URL.Hostname())
	}
	return fmt.Errorf("cannot reach the node at %s (%w). Start it with `sven node start`; `sven node status` shows its URL", n.URL, err)
}

// lost says why a link has ended that the client still needed.
func (l *Link) lost(remedy string) error {
	cause := "it has stopped, its token was replaced or this device revoked, or the network failed"
	if errors.Is(context.Cause(l.life), errSilent) {
		cause = "it no longer answers"
	}
	return fmt.Errorf("the link to the node was lost: %s. The conversation is saved there; check `sven node status`, and %s", cause, remedy)
}
