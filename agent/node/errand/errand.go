// Package errand is the node's one queue of unattended work. An errand is stored before it runs, and runs once,
// whatever becomes of the process.
package errand

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"sven/agent/store"
)

const (
	// Owner stands for the owner's address.
	Owner = "owner"
	// Silence is an answer that is not delivered.
	Silence = "HEARTBEAT_OK"
	// mostPrompt is the size of the longest prompt, in bytes.
	mostPrompt = 256 << 10
)

// Check says what is wrong with a task, and returns its address as it is stored.
func Check(prompt, deliverTo string) (address string, err error) {
	if strings.TrimSpace(prompt) == "" {
		return "", errors.New("the prompt is empty; say what each run should do")
	}
	if len(prompt) > mostPrompt {
		return "", fmt.Errorf("the prompt has over %d KiB; put the text in a file, and name that", mostPrompt>>10)
	}
	channel, recipient, _ := strings.Cut(deliverTo, ":")
	channel, recipient = strings.ToLower(strings.TrimSpace(channel)), strings.TrimSpace(recipient)
	switch {
	case recipient != "" && channel != "" && !strings.ContainsFunc(channel+recipient, unicode.IsControl):
		return channel + ":" + recipient, nil
	case recipient == "" && (channel == "" || channel == "none" || channel == "local"):
		return "", nil
	case recipient == "" && (channel == Owner || channel == "origin"):
		return Owner, nil
	}
	return "", fmt.Errorf("%q is not an address; write channel:recipient, such as telegram:123456, or owner, or none", deliverTo)
}

// Recipient is a stored address as the gateway takes it.
func Recipient(address string) string {
	if address == Owner {
		return ""
	}
	return address
}

// Origin names an errand to a person, as "job Morning briefing".
func Origin(e store.Errand) string { return strings.TrimSpace(e.Purpose + " " + e.Name) }

// silent forgives the emphasis that models add, and the reasoning that they put before their verdict.
func silent(answer string) bool {
	answer = strings.TrimSpace(answer)
	return answer == "" || strings.Trim(answer[strings.LastIndexByte(answer, '\n')+1:], "*_`\"'.! ") == Silence
}
