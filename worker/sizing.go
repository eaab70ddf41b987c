package worker

// MemoryFor returns the memory with which a worker of that many slots has the given bytes for its jobs.
func MemoryFor(jobs int64, slots int) int64 {
	return jobs + jobs/(headroomDivisor-1) + 1 + ownMemory + int64(slots)*slotMemory
}
