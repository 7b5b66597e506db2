package provider

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"sven/agent/model"
)

// dialect is a wire format. It may also be a connector or a framer.
type dialect interface {
	// endpoint is where to post, given c.base and the settings.
	endpoint(c *client) *url.URL
	// authorize is the last to touch a request, whose body is nil for a GET.
	// An error of its own ends the reply and is shown as it is.
	authorize(c *client, request *http.Request, b body) error
	encode(d draft) (body, error)
	// decoder returns a decoder that writes one answer into r.
	decoder(r *reply) decoder
	// models asks the server what it offers, through c.get.
	models(ctx context.Context, c *client) ([]Listing, error)
}

// connector is a dialect that finds its own credentials or address.
type connector interface {
	// connect runs in New in place of c.findKey, and uses no network. It may
	// change c.dialect, c.vendor.BaseURL, c.key, c.keySource and c.signIn.
	connect(c *client) error
}

// framer is a dialect whose answers are not server-sent events.
type framer interface {
	// frames yields the data for decoder.event, which is valid until the next.
	frames(answer io.Reader) iter.Seq2[[]byte, error]
}

// draft is a request on its way to a client's server. Its tools' schemas are
// repaired, and the images and thoughts that the server refuses are gone.
type draft struct {
	model.Request
	*client
	concessions
	// Temperature takes the place of the settings' own.
	Temperature *float64
	// effort is one of efforts, or empty to send no such setting.
	effort string
	// outputCap is 0 to leave the length of the reply to the model.
	outputCap int
	// warnings wait for the server to accept the draft.
	warnings []string
}

// decoder reads one answer.
type decoder interface {
	// event takes the data of a server-sent event, or an answer that came whole.
	event(data []byte) (last bool, err error)
	// finish hands over what was held back, once the answer is complete.
	finish()
}

// reply collects what a decoder has read.
type reply struct {
	origin string
	// ready holds the deltas that have not been passed on yet.
	ready []model.Delta
	// usage has a Cost only if the vendor named one.
	usage model.Usage
	// stop is empty until the server has said that the answer is complete.
	stop model.Stop
	// said counts the bytes of its text and thoughts, and of all that was gathered.
	said int
}

// gather adds a piece to what is handed over only once it is whole, such as a call's arguments.
func (r *reply) gather(start []byte, piece string) []byte {
	r.said += len(piece)
	return append(start, piece...)
}

func (r *reply) add(delta model.Delta) {
	if delta != (model.Delta{}) {
		r.ready, r.said = append(r.ready, delta), r.said+len(delta.Text)+len(delta.Thought)
	}
}

// marshal and unmarshal replace invalid UTF-8, which tools and models both produce.
func marshal(value any) ([]byte, error) {
	return json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
}

func unmarshal(data []byte, value any) error {
	return json.Unmarshal(data, value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// looseText is a string for which some servers send another kind of value.
// It then holds that value's JSON.
type looseText string

func (t *looseText) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '"' || kind == 'n' {
		return json.UnmarshalDecode(decoder, (*string)(t))
	}
	value, err := decoder.ReadValue()
	*t = looseText(value)
	return err
}
