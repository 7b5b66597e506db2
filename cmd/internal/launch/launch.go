// Package launch speeds up the init of all other packages, which is most of sven's launch.
//
// Go initialises packages in the order of their paths, each once its imports are. This one comes before
// time and os, and so before every library, for as long as it imports nothing that needs them.
package launch

import (
	"sync"
	_ "unsafe" // for linkname
)

// setGCPercent is what runtime/debug calls. That package needs os.
//
//go:linkname setGCPercent runtime/debug.setGCPercent
func setGCPercent(percent int32) int32

// Init allocates just enough to set off a collection, which would add a sixth to the launch.
var usualGCPercent = setGCPercent(-1)

// StartCollecting gives the garbage collector its setting back, once. A program that imports this package must call it.
var StartCollecting = sync.OnceFunc(func() { setGCPercent(usualGCPercent) })

// ballast is never touched, and so costs no memory.
var ballast []byte //nolint:unused // it only has to stay alive

// CollectLess puts collections off by some 30 MB of garbage, for a command that is over before most would be of use.
func CollectLess() { ballast = make([]byte, 16<<20) }
