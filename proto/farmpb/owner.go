package farmpb

import "path/filepath"

// Describe names the user and the folder, as "ada in /home/ada/study".
func (o *Owner) Describe() string { return o.GetUser() + " in " + o.GetFolder() }

// RealPath spells a folder in the one way by which owners are compared: absolute, and without symbolic links if it exists.
func RealPath(folder string) string {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return folder
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return absolute
	}
	return resolved
}
