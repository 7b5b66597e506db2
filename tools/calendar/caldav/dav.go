package caldav

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"sven/tools/backoff"
	"sven/tools/calendar"
)

const (
	mostReplyBytes = 64 << 20
	mostRedirects  = 5
	timeout        = 2 * time.Minute
	namespaces     = ` xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"`
)

// errNotDAV is the failure after which discovery tries another address.
var errNotDAV = errors.New("check tools.calendar.url")

type reply struct {
	// url is the one that answered, after redirects.
	url        *url.URL
	etag, body string
}

// admit says whether the password may go to an address.
func (c *Client) admit(to *url.URL) error {
	ip, _ := netip.ParseAddr(to.Hostname())
	hostOf := func(u *url.URL) string { return strings.TrimSuffix(strings.ToLower(u.Host), ":443") }
	switch {
	case to.Scheme != "https" && !ip.IsLoopback() && !strings.EqualFold(to.Hostname(), "localhost"):
		return fmt.Errorf("%s would get the password unencrypted; tools.calendar.url needs an https:// address", to.Redacted())
	case hostOf(to) != hostOf(c.url) || to.Scheme != c.url.Scheme:
		return fmt.Errorf("the calendar server points to another host, which is not given the password. If you trust it, set tools.calendar.url to %s", to.Redacted())
	}
	return nil
}

func (c *Client) send(ctx context.Context, method string, to *url.URL, body string, header http.Header) (reply, error) {
	return c.exchange(ctx, method, to, body, header, func(io.Reader) {})
}

// exchange lets read take from a successful answer as it arrives. The reply has what is left.
// It follows redirects itself: net/http would turn the method into GET, and trust other ports and subdomains.
func (c *Client) exchange(ctx context.Context, method string, to *url.URL, body string, header http.Header, read func(io.Reader)) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no whole answer came in %.0f minutes", timeout.Minutes()))
	defer cancel()
	for range mostRedirects {
		if err := c.admit(to); err != nil {
			return reply{}, err
		}
		request, err := http.NewRequestWithContext(ctx, method, to.String(), strings.NewReader(body))
		if err != nil {
			return reply{}, err
		}
		if request.Header = header.Clone(); c.username != "" {
			request.SetBasicAuth(c.username, c.password)
		}
		var data []byte
		limited := &io.LimitedReader{N: mostReplyBytes + 1}
		response, err := http.DefaultTransport.RoundTrip(request)
		if err == nil {
			if limited.R = response.Body; response.StatusCode/100 == 2 {
				read(limited)
			}
			data, err = io.ReadAll(limited) // a failure that read met comes again
			response.Body.Close()
		}
		switch {
		case err != nil && (method == http.MethodPut || method == http.MethodDelete):
			return reply{}, fmt.Errorf("the connection to %s failed (%w). The change may have been made: list the events before trying again", to.Host, err)
		case err != nil:
			return reply{}, fmt.Errorf("the connection to %s failed (%w); check tools.calendar.url and the network, and try again", to.Host, err)
		case limited.N == 0:
			return reply{}, fmt.Errorf("the calendar server sent more than %d MiB; ask for a shorter time", mostReplyBytes>>20)
		case response.StatusCode/100 != 3:
			return reply{to, response.Header.Get("ETag"), string(data)}, refusal(response, data)
		}
		if to, err = response.Location(); err != nil {
			break
		}
	}
	return reply{}, fmt.Errorf("the calendar server's redirects lead nowhere; %w", errNotDAV)
}

func refusal(response *http.Response, body []byte) error {
	code, method := response.StatusCode, response.Request.Method
	status := fmt.Sprint(code, " ", http.StatusText(code))
	switch {
	case code/100 == 2:
		return nil
	case code == http.StatusUnauthorized:
		return errors.New("the calendar server refused the user name or password; check tools.calendar.username and password. Many services need an app password")
	case code == http.StatusTooManyRequests, code == http.StatusServiceUnavailable:
		if wait, asked := backoff.Asked(response.Header); asked {
			return fmt.Errorf("the calendar server is busy or limits the rate (%s); try again in %s", status, wait.Round(time.Second))
		}
		return fmt.Errorf("the calendar server is busy or limits the rate (%s); try again later", status)
	case method == "PROPFIND":
		return fmt.Errorf("%s answered %s; %w", response.Request.URL, status, errNotDAV)
	case code == http.StatusPreconditionFailed:
		return calendar.ErrChanged
	case (code == http.StatusNotFound || code == http.StatusGone) && method != "REPORT":
		return calendar.ErrNotFound
	case code == http.StatusForbidden:
		return fmt.Errorf("the calendar server forbids this; the calendar may be read-only, or the event someone else's: %.300q", body)
	}
	return fmt.Errorf("the calendar server answered %s: %.300q", status, body)
}

// resource is one answer in a multistatus. Servers list the properties that it lacks as empty ones.
type resource struct {
	Href       string    `xml:"href"`
	Calendar   *struct{} `xml:"propstat>prop>resourcetype>calendar"`
	Name       string    `xml:"propstat>prop>displayname"`
	Owner      string    `xml:"propstat>prop>owner>href"`
	Principal  string    `xml:"propstat>prop>current-user-principal>href"`
	Homes      []string  `xml:"propstat>prop>calendar-home-set>href"`
	Addresses  []string  `xml:"propstat>prop>calendar-user-address-set>href"`
	Outbox     string    `xml:"propstat>prop>schedule-outbox-URL>href"`
	Zone       string    `xml:"propstat>prop>calendar-timezone"`
	Kinds      []kind    `xml:"propstat>prop>supported-calendar-component-set>comp"`
	Privileges []struct {
		Granted struct{ XMLName xml.Name } `xml:",any"`
	} `xml:"propstat>prop>current-user-privilege-set>privilege"`
	ETag   string `xml:"propstat>prop>getetag"`
	Data   string `xml:"propstat>prop>calendar-data"`
	Status string `xml:"status"`
	url    *url.URL
}

type kind struct {
	Name string `xml:"name,attr"`
}

func (r resource) holdsEvents() bool {
	return r.Calendar != nil && (len(r.Kinds) == 0 || slices.Contains(r.Kinds, kind{"VEVENT"}))
}

func (r resource) readOnly() bool {
	for _, privilege := range r.Privileges {
		if slices.Contains([]string{"all", "write", "write-content", "bind"}, privilege.Granted.XMLName.Local) {
			return false
		}
	}
	return len(r.Privileges) > 0
}

// query sends a PROPFIND or a REPORT.
func (c *Client) query(ctx context.Context, method string, to *url.URL, depth, body string) ([]resource, error) {
	var status struct {
		XMLName   xml.Name   `xml:"DAV: multistatus"`
		Resources []resource `xml:"response"`
	}
	// Servers pass on bytes from events that XML forbids, and one such event would hide the rest.
	legal := runes.Remove(runes.Predicate(func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
	}))
	var broken error
	header := http.Header{"Depth": {depth}, "Content-Type": {"application/xml; charset=utf-8"}}
	answer, err := c.exchange(ctx, method, to, xml.Header+body, header, func(from io.Reader) {
		broken = xml.NewDecoder(transform.NewReader(from, legal)).Decode(&status)
	})
	if err != nil {
		return nil, err
	}
	if broken != nil {
		return nil, fmt.Errorf("%s does not answer in CalDAV (%w); %w", answer.url, broken, errNotDAV)
	}
	for i, found := range status.Resources {
		if status.Resources[i].url, err = answer.url.Parse(strings.TrimSpace(found.Href)); err != nil {
			status.Resources[i].url = answer.url.ResolveReference(&url.URL{Path: found.Href})
		}
	}
	return status.Resources, nil
}
