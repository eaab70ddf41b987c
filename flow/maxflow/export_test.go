package maxflow

// EagerSurge has excess wait after one push, and updates as often as it can.
func EagerSurge() Algorithm {
	eager := tunedSurge(tuning{burst: 2, freeSteps: 1})
	eager.Name = "eager-surge"
	return eager
}

// GraftingSurge grafts after every wave that it can, and updates after one pass.
func GraftingSurge() Algorithm {
	grafting := tunedSurge(tuning{burst: 64, freeSteps: 1, passesPerUpdate: 1, searchPasses: 2})
	grafting.Name = "grafting-surge"
	return grafting
}

// WavySurge has the waves without the updates, which would cut them short.
func WavySurge() Algorithm {
	wavy := tunedSurge(tuning{burst: 64, freeSteps: 1, passesPerUpdate: 1000, wavesPerGraft: 1000})
	wavy.Name = "wavy-surge"
	return wavy
}

// StripedSurge cuts even a tiny picture into strips, which give up after so many passes.
func StripedSurge(nodes, passes int64) Algorithm {
	return tunedSurge(tuning{burst: 64, freeSteps: 16, pushesPerScan: 2, passesPerUpdate: 12, wavesPerGraft: 32, searchPasses: passes, stripNodes: nodes})
}
