package neat

import (
	"errors"
	"net/url"
)

// WithoutURL gives the cause of a failed request. net/http's own error repeats the address, which may hold a key.
func WithoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
