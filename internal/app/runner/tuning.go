package runner

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"weir/pipeline"
)

// ballast is never touched, so it takes no physical memory. The collector paces
// itself by the live heap, which in a pipeline that keeps up is so small that it
// would otherwise run hundreds of times a second.
var ballast []byte

// setMemoryLimit makes the collector work harder as the budget fills, instead of
// letting the heap double. GOGC and GOMEMLIMIT take precedence.
func setMemoryLimit(graph *pipeline.Graph) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	budget := int64(graph.Settings.MemoryBudget)
	if ballast == nil && os.Getenv("GOGC") == "" {
		size := int64(16 << 20)
		// Fetched records are full of pointers, and make each collection cost more.
		if slices.ContainsFunc(graph.Nodes, func(n *pipeline.Node) bool { return n.Traits.Reads == pipeline.FromRecords }) {
			size = min(max(budget/2, size), 128<<20)
		} else if !slices.ContainsFunc(graph.Nodes, func(n *pipeline.Node) bool { return n.Traits.Reads == pipeline.FromRequests || n.Traits.Journaled }) {
			// With no senders to buffer for, there is room to collect half as often.
			size = min(max(budget/8, size), 32<<20)
		}
		ballast = make([]byte, size)
	}
	// base is for the runtime, and the buffers that no budget counts.
	const base = 16 << 20
	// A table is there twice while it is replaced.
	debug.SetMemoryLimit(budget + budget/4 + base + int64(len(ballast)) + 2*dataSize(graph))
}

func dataSize(graph *pipeline.Graph) (size int64) {
	for _, refresher := range refreshers(graph) {
		size += int64(refresher.DataSize())
	}
	return size
}

// addThreadForJournal makes up for the one that is always waiting on the journal's disk.
// Otherwise the runtime polls thousands of times a second to take its place.
func addThreadForJournal(graph *pipeline.Graph) {
	if os.Getenv("GOMAXPROCS") == "" && slices.ContainsFunc(graph.Nodes, func(n *pipeline.Node) bool { return n.Traits.Journaled }) {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}
