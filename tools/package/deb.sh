#!/bin/sh
# Writes BUILD/epu_VERSION_ARCH.deb from a finished build. Depends comes from what it links.
set -eu
umask 022

architecture=$(dpkg --print-architecture)
package=$BUILD/epu_${VERSION}_$architecture.deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/epu
libdir=/usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)

DESTDIR=$tree PREFIX=/usr LIBDIR=$libdir "$(dirname "$0")/install.sh" >/dev/null
rm "$tree/usr/share/epu/installed-files"
cp LICENSE "$tree/usr/share/doc/epu/copyright"
gzip -9n "$tree"/usr/share/man/man1/*
strip --strip-unneeded "$tree"/usr/bin/* "$tree$libdir"/*.so.*
strip -D --strip-debug "$tree$libdir/libepu.a"
chmod 644 "$tree$libdir"/*.so.*

mkdir "$tree/DEBIAN"
echo 'activate-noawait ldconfig' >"$tree/DEBIAN/triggers"
for library in libepu libepu-host; do
    echo "$library $(readlink "$tree$libdir/$library.so" | sed 's/.*\.so\.//') epu (>= $VERSION)"
done >"$tree/DEBIAN/shlibs"
(cd "$tree" && find usr -type f | LC_ALL=C sort | xargs -d '\n' md5sum >DEBIAN/md5sums)

# dpkg-shlibdeps wants to stand in a source package.
echo 'Source: epu' >"$work/debian/control"
libraries_of() {
    (cd "$work" && dpkg-shlibdeps -O "$@") | sed 's/^shlibs:Depends=//'
}
depends=$(libraries_of "$tree"/usr/bin/epu "$tree"/usr/bin/epu-doom "$tree"/usr/bin/epu-llm \
    "$tree$libdir"/*.so.*)
# LLVM is large, and only the C compiler needs it.
recommends="freedoom, python3-jinja2"
[ ! -e "$tree/usr/bin/epu-cc" ] ||
    recommends="$recommends, clang-19, libc++-19-dev, $(libraries_of "$tree/usr/bin/epu-cc")"

# Whoever builds the package maintains it.
name=$(git config user.name 2>/dev/null || echo 'The EPU authors')
address=${DEBEMAIL:-$(git config user.email 2>/dev/null || true)}

cat >"$tree/DEBIAN/control" <<END
Package: epu
Version: $VERSION
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-$name}${address:+ <$address>}
Installed-Size: $(du -sk "$tree/usr" | cut -f 1)
Depends: $depends
Recommends: $recommends
Suggests: gcc | c-compiler, pkg-config
Section: devel
Priority: optional
Description: toolchain for a general-purpose neural processor
 A C and C++ compiler, an assembler, a cycle-counting emulator, a reversible
 debugger, a profiler and a golden-test runner, with a device library and
 kernels that render DOOM and run language models.
END

dpkg-deb --root-owner-group --build "$tree" "$package.part" >/dev/null
mv "$package.part" "$package"
echo "Wrote $package"
