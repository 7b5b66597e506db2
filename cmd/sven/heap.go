package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// ampleGarbage is enough between two collections to make their fixed cost small.
const ampleGarbage = 48 << 20

// paceCollector keeps a heap that is mostly text from doubling between collections, as Go would let it: a collection
// costs only as much as there are pointers to follow. It runs again after each one.
func paceCollector(percent int) {
	runtime.AddCleanup(new(*int), func(before int) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		live, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		percent := min(100, 1+int(100*max(ampleGarbage, 2*scanned)/(live+1)))
		if percent != before {
			debug.SetGCPercent(percent)
		}
		paceCollector(percent)
	}, percent)
}
