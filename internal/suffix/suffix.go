// Package suffix knows the endings of compressed files.
package suffix

import "regexp"

var compression = regexp.MustCompile(`(?i)\.(gz|bz2|xz|zst)$`)

// WithoutCompression drops .gz, .bz2, .xz or .zst from the end of a file's name.
func WithoutCompression(name string) string { return compression.ReplaceAllString(name, "") }
