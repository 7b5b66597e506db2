package tools

import "testing"

func TestAFieldChecksItsText(t *testing.T) {
	for _, c := range []struct {
		field     Field
		good, bad string
	}{
		{Field{Format: "email"}, "ann@example.com", "Ann <ann@example.com>"},
		{Field{Format: "uri"}, "https://example.com/a", "example.com"},
		{Field{Format: "date"}, "2030-12-31", "31/12/2030"},
		{Field{Format: "date-time"}, "2030-12-31T14:30:00Z", "2030-12-31"},
		{Field{MinLength: 2}, "ab", "é"},
		{Field{MaxLength: 2, Format: "hostname"}, "éé", "abc"},
	} {
		if good, bad := c.field.Check([]string{c.good}), c.field.Check([]string{c.bad}); good != nil || bad == nil {
			t.Errorf("%+v gives %v for %q, and %v for %q", c.field, good, c.good, bad, c.bad)
		}
	}
}
