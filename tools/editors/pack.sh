#!/bin/sh
# Packs the VS Code extension. A .vsix is a zip file with two manifests, and the same files always
# give the same bytes.
# Usage: pack.sh VERSION OUTPUT
set -eu
export LC_ALL=C TZ=UTC

here=$(dirname "$0")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

cp -R "$here/vscode" "$stage/extension"
cp "$here/../../LICENSE" "$stage/extension/LICENSE.txt"
cp "$here/content-types.xml" "$stage/[Content_Types].xml"
sed "s/@VERSION@/$1/" "$here/extension.vsixmanifest" >"$stage/extension.vsixmanifest"
sed "s/@VERSION@/$1/" "$here/vscode/package.json" >"$stage/extension/package.json"
find "$stage" -type f -exec chmod 644 {} + -exec touch -t 200001010000 {} +
(cd "$stage" && find . -type f ! -name packed.zip | cut -c 3- | sort | zip -qX -nw -@ packed.zip)
mv "$stage/packed.zip" "$2"
