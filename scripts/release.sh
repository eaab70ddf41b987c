#!/bin/bash
# release.sh [OS/ARCH...]: builds archives of the commit that is checked out, and their checksums, in dist/VERSION.
# VERSION is the commit's tag. The same commit and Go version give the same bytes. It needs git and GNU tar.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/arm64

version=$(git describe --tags --match 'v[0-9]*' --always)
committed=$(git log -1 --format=%ct)
[ -z "$(git status --porcelain)" ] || echo "Uncommitted changes are left out." >&2
dist=$PWD/dist/$version
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$dist" "$work/source"
git archive HEAD | tar -x -C "$work/source"
cd "$work/source"

# Nothing in the caller's settings may change the program. An empty value would fall back on `go env -w`.
export CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false" GOWORK=off GOAMD64=v1 GOARM64=v8.0

for target in "$@"; do
	echo "building $version for $target" >&2
	name=solverfarm-$version-${target/\//-}
	folder=$work/$name
	mkdir "$folder"
	(
		export GOOS=${target%/*} GOARCH=${target#*/}
		go build -o "$folder/solverfarm" -ldflags "-s -w -X $(go list -m)/internal/version.release=$version" ./cmd/solverfarm
		# The licences of the libraries that are linked in.
		install -D -m 644 "$(go env GOROOT)/LICENSE" "$folder/licenses/go/LICENSE"
		go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/solverfarm | sort -u |
			while read -r module source; do
				find "$source" -maxdepth 1 -type f \( -iname 'licen[sc]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
					-exec install -D -m 644 -t "$folder/licenses/$module" {} +
			done
	)
	cp -R README.md CHANGELOG.md LICENSE docs examples "$folder"
	tar -c -C "$work" --format=gnu --sort=name --mtime="@$committed" --owner=0 --group=0 --numeric-owner --mode=go=rX,u+w "$name" |
		gzip -n >"$work/$name.tar.gz"
	mv "$work/$name.tar.gz" "$dist"
done

cd "$dist"
sha256sum -- *.tar.gz >SHA256SUMS
echo "$dist"
