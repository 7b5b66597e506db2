package node

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTailscaleIsAskedEachHour(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "tailscale")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho \"$1\" >>\"$0.log\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Minute)
		defer cancel()
		c := &certificates{TLS: TLS{Mode: modeAuto, Dir: dir}}
		err := c.renew(ctx)
		if asked, _ := os.ReadFile(program + ".log"); err != nil || strings.Count(string(asked), "status") != 3 {
			t.Errorf("it was asked %q, %v", asked, err)
		}
	})
}
