package spelling

import "strings"

// YAMLRemedy says how to mend a text that is not valid YAML, going by the slips that people make.
func YAMLRemedy(text string) string {
	switch {
	case strings.Contains("\n"+text, "\n\t") || strings.Contains(text, " \t"):
		return "indent with spaces, not tabs"
	case strings.Contains(text, ":\u00a0") || strings.Contains(text, "\u00a0:"):
		return "a colon has a no-break space beside it, as text copied from a web page does; use ordinary spaces"
	default:
		return "check the indentation, and quote values that hold punctuation"
	}
}
