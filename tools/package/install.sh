#!/bin/sh
# Installs a finished build. The tree is laid out in a temporary folder first, so a failure there
# changes nothing, and its list of files is installed with it for uninstall.sh.
# Takes BUILD, VERSION, LIBEPU_LIBS, PREFIX, LIBDIR and DESTDIR from the environment.
set -eu
umask 022
export LC_ALL=C

here=$(dirname "$0")
# shellcheck source=tools/package/prefix.sh
. "$here/prefix.sh"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# put FOLDER FILE...
put() {
    folder=$stage/$1
    shift
    mkdir -p "$folder"
    cp -P "$@" "$folder"
}

# write FILE: from standard input
write() {
    mkdir -p "$(dirname "$stage/$1")"
    cat >"$stage/$1"
}

# One object with only the API left global, so that no inner name can clash with a user's.
stage_static_library() {
    ${LD:-ld} -r --whole-archive "$BUILD/lib/libepu.a" -o "$stage/epu.o"
    ${OBJCOPY:-objcopy} --localize-hidden "$stage/epu.o"
    ${AR:-ar} rcsD "$stage/$lib/libepu.a" "$stage/epu.o"
    rm "$stage/epu.o"
}

# stage_pkg_config NAME DESCRIPTION [PRIVATE_LIBS]
stage_pkg_config() {
    write "$lib/pkgconfig/$1.pc" <<END
prefix=$(printf '%s' "$PREFIX" | sed 's/ /\\ /g')
libdir=\${prefix}/$lib
includedir=\${prefix}/include

Name: $1
Description: $2
Version: $VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir} -l$1
Libs.private: ${3:-}
END
}

stage_libraries() {
    put include emu/include/epu.h isa/support/epu_error.h tools/host/include/*.h
    put "$lib" "$BUILD"/lib/libepu.so* "$BUILD"/lib/libepu-host.so*
    stage_static_library
    stage_pkg_config epu "Runs kernels on an emulated EPU" "$LIBEPU_LIBS -pthread"
    stage_pkg_config epu-host "libepu with the options, files and tools of epu run"
}

# Sources keep the paths that binaries name them by, for the debugger and the profiler.
stage_device_code() {
    put lib "$BUILD/lib/libc-epu.a"
    put share/epu/include libc-epu/include/*.inc
    {
        find kernels -type f ! -name '*.[ch]' ! -name '*.mk' ! -name '*.sh'
        find libc-epu/src libc-epu/model.h -type f
        find kernels/grayscale -name '*.[ch]'
        grep -rlE 'EPU_(KERNEL|INLINE) ' kernels --include '*.[ch]'
        printf 'kernels/%s\n' dda/model.h doom/raycaster/layout.h
    } | sort -u | tar -cf - -T - | tar -xf - --no-same-owner -C "$stage/share/epu"
}

stage_compiler() {
    [ -x "$BUILD/bin/epu-cc" ] || return 0
    put bin "$BUILD/bin/epu-cc"
    put lib "$BUILD/lib/libc-epu.bc"
    cp -RL "$BUILD/share/epu/c" "$stage/share/epu/"
}

# The pages of the tree's top lie beside the manual's folders. What they link to goes to share/epu.
stage_manual() {
    put share/doc/epu LICENSE
    put share/doc/epu/images docs/images/*
    for page in *.md; do
        sed -E 's#\]\((kernels|libc-epu|tests|tools)/#](../../epu/\1/#g; s#\]\(docs/#](#g' "$page" |
            write "share/doc/epu/$page"
    done
    for page in docs/*.md; do
        sed 's#](\.\./#](#g' "$page" | write "share/doc/epu/${page#docs/}"
    done
    for page in docs/*/*.md; do
        sed -E 's#\]\(\.\./\.\./[a-z/]*/include/(epu[a-z_]*\.h)#](SHARE/../include/\1#g
            s#\]\(\.\./\.\./([A-Z]+\.md)#](../\1#g
            s#\]\(\.\./\.\./#](SHARE/epu/#g; s#\]\(SHARE/#](../../../#g' "$page" |
            write "share/doc/epu/${page#docs/}"
    done
    grep -roh '](\.\./[./]*epu/[^)#]*' "$stage/share/doc/epu" | sed 's#^](\(\.\./\)*epu/##' |
        while read -r linked; do
            [ ! -f "$linked" ] || put "share/epu/$(dirname "$linked")" "$linked"
        done
    sed -i 's#](\.\./\.\./docs/#](../../../doc/epu/#' "$stage"/share/epu/kernels/*/*.md
}

stage_shell_and_editor_support() {
    mkdir -p "$stage/share/man/man1"
    "$here/man-pages.sh" "$BUILD/bin" "$stage/share/man/man1"
    for program in epu epu-doom epu-llm; do
        write "share/bash-completion/completions/$program" <"$here/completion.bash"
    done
    [ ! -f "$BUILD/share/epu/epu.vsix" ] || put share/epu "$BUILD/share/epu/epu.vsix"
    put share/vim/vimfiles/ftdetect "$here/vim/epu.vim"
    mkdir -p "$stage/share/vim/vimfiles/syntax"
    "$BUILD/bin/epu" isa --markdown | awk -f "$here/vim/syntax.awk" - "$here/vim/syntax.vim" \
        >"$stage/share/vim/vimfiles/syntax/epu.vim"
}

# Folders that are there already keep their owner and mode, and may be links.
copy_to_prefix() {
    mkdir -p "$root"
    (cd "$stage" && find . -type d) | while read -r folder; do
        [ -d "$root/$folder" ] || mkdir "$root/$folder"
    done
    [ ! -f "$root/$manifest" ] || (cd "$root" && xargs -d '\n' rm -f <"$manifest")
    cp "$stage/$manifest" "$root/$manifest"
    tar -cf - -C "$stage" -T "$stage/$manifest" | tar -xmf - --no-same-owner -C "$root"
}

put bin "$BUILD/bin/epu" "$BUILD/bin/epu-doom" "$BUILD/bin/epu-llm"
stage_libraries
stage_device_code
stage_compiler
stage_manual
stage_shell_and_editor_support
touch "$stage/$manifest"
(cd "$stage" && find . ! -type d | cut -c 3- | sort >"$manifest")
chmod -R a+rX,go-w "$stage"/*
copy_to_prefix
refresh_library_cache
echo "Installed $(wc -l <"$stage/$manifest") files under $root"
