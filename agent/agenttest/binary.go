package agenttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// capped names a build to test as it is, under the caps. The race detector's own memory would not fit them.
var capped = os.Getenv("SVEN_TEST_CAPPED")

// The caps of each process, as flags of prlimit: 1 GiB of writable memory, and a minute of CPU time.
const (
	memoryCap = "--data=1073741824"
	timeCap   = "--cpu=60"
)

// Binary is the sven under test. Main sets it.
var Binary string

// raceEnv spares a build with the race detector its sleep at exit, and the collections of a short run.
var raceEnv []string

// Main builds sven, with the race detector if the tests have it, and runs the tests.
func Main(m interface{ Run() int }) int {
	if capped != "" {
		Binary = capped
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "sven-binary-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	Binary = filepath.Join(dir, "sven")
	args := []string{"build", "-tags", "urfave_cli_no_template", "-ldflags", "-s -w", "-o", Binary}
	info, _ := debug.ReadBuildInfo()
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
		raceEnv = []string{"GORACE=atexit_sleep_ms=0", "GOGC=400"}
	}
	if output, err := exec.Command("go", append(args, "sven/cmd/sven")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building sven: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}
