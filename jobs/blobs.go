package jobs

import "path/filepath"

// Blobs returns, by their hashes, the paths of the files that go to the coordinator with the sweep.
func (l *Loaded) Blobs() map[string]string {
	paths := map[string]string{}
	for _, file := range l.Sweep.Files {
		switch {
		case !file.HasBlob() || isEarlier(file):
		case l.BlobDir != "":
			paths[file.Hash] = filepath.Join(l.BlobDir, file.Hash)
		default:
			paths[file.Hash] = file.Path
		}
	}
	return paths
}
