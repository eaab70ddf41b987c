package maxflow

// EagerSurge has excess wait after one push, and updates as often as it can.
func EagerSurge() Algorithm {
	eager := tunedSurge(tuning{burst: 2, freeSteps: 1})
	eager.Name = "eager-surge"
	return eager
}

// WavySurge has the waves without the updates, which would cut them short.
func WavySurge() Algorithm {
	wavy := tunedSurge(tuning{burst: 64, freeSteps: 1, passesPerUpdate: 1000})
	wavy.Name = "wavy-surge"
	return wavy
}
