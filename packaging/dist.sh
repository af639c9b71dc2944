# shellcheck shell=bash disable=SC2154 # dev sets cache and tools
# Wheels and tarballs that need nothing but glibc 2.28: conda-forge's compilers for that glibc, and
# Debian's static libraries.

bundled=(libzstd-dev libdw-dev libelf-dev libjansson-dev zlib1g-dev liblzma-dev libbz2-dev)
# The packages that carry their copyright files.
bundled_notices=(libzstd1 libdw1 libelf1 libjansson4 zlib1g liblzma5 libbz2-1.0)

# Where the bundled libraries come from, and their licences.
write_notices() {
    local package
    cat packaging/notices.txt
    for package in "${bundled_notices[@]}"; do
        # shellcheck disable=SC2016 # dpkg-deb expands these
        dpkg-deb -W --showformat '\n======== ${Package} ${Version}\n\n' "$1/${package}_"*.deb
        cat "$1/usr/share/doc/$package/copyright"
    done
    printf '\n======== The licences that those refer to\n\n'
    cat /usr/share/common-licenses/{LGPL-3,GPL-3}
}

# write_cross_file MACHINE COMPILERS LIBRARIES
write_cross_file() {
    local tool=$2/bin/$1-conda-linux-gnu
    cat <<END
[binaries]
c = '$tool-gcc'
cpp = '$tool-g++'
ar = '$tool-ar'
strip = '$tool-strip'
pkg-config = 'pkg-config'
[properties]
needs_exe_wrapper = true
sys_root = '$3'
pkg_config_libdir = '$3/usr/lib/$1-linux-gnu/pkgconfig'
[built-in options]
c_args = ['-ffile-prefix-map=$PWD=.', '-g1']
c_link_args = ['-pthread', '-L$3/usr/lib/$1-linux-gnu', '-static-libgcc']
cpp_args = ['-ffile-prefix-map=$PWD=.']
cpp_link_args = ['-pthread', '-static-libgcc', '-static-libstdc++', '-Wl,--push-state,--no-as-needed,-ldl,--pop-state']
[host_machine]
system = 'linux'
cpu_family = '$1'
cpu = '$1'
endian = 'little'
END
}

# A tarball is its wheel, laid out as pip would install it.
tarball_from() {
    local name=$2 stage=build-dist/stage
    rm -rf "$stage"
    "$tools/python" -m zipfile -e "$1" "$stage/wheel"
    mv "$stage"/wheel/*.data/data "$stage/$name"
    install -D -m 755 -t "$stage/$name/bin" "$stage"/wheel/*.data/scripts/gputrace
    cp LICENSE README.md README.zh.md "$stage/$name/share/doc/gputrace"
    cp -r docs "$stage/$name/share/doc/gputrace"
    mkdir "$stage/$name/python"
    mv "$stage"/wheel/*.data/purelib/gputrace "$stage/$name/python"
    tar -C "$stage" --owner 0 --group 0 -czf "dist/$name.tar.gz" "$name"
}

# check_from TARBALL_NAME MESON_FOLDER ARCHIVE: the GPU check, laid out like a built checkout.
check_from() {
    local installed=build-dist/stage/$1 stage=build-dist/stage/check
    install -D -t "$stage/build/decoder" "$installed/bin/gputrace"
    install -D -t "$stage/build/shim" "$installed/lib/gputrace/libgputrace.so"
    install -D -t "$stage/build/lib/gputrace" "$installed/lib/gputrace/libgputrace.so"
    cp -r "$installed/lib/gputrace/simulator" "$stage/build/lib/gputrace" # for `fit`
    install -D -t "$stage/build/sim" "$2"/sim/lib{cuda.so.1,nvidia-ml.so.1,cudart.so.13,cublas.so.13}
    # Meson's own archive is a thin one, which only points to its members.
    ar rcs "$stage/build/sim/libcudart_static.a" "$2"/sim/libcudart_static.a.p/*.o
    install -D -t "$stage/tests" tests/harness.py
    install -D -t "$stage/tests/gpu" tests/gpu/*.py
    install -D -t "$stage/tests/gpu/programs" tests/gpu/programs/*.*
    mv "$stage/tests/gpu/unpack.py" "$stage/__main__.py"
    cp LICENSE "$2/../THIRD-PARTY.txt" "$stage"
    "$tools/python" -m zipapp --compress --python '/usr/bin/env python3' --output "$3" "$stage"
}

# make_dist x86_64|aarch64
make_dist() {
    local machine=$1 debian=${1/x86_64/amd64} conda=${1/x86_64/64} folder=build-dist/$1 wheel
    debian=${debian/aarch64/arm64}
    local compilers=$cache/compilers-$machine libraries=$cache/static-$debian
    command -v micromamba >/dev/null || die "a portable build needs micromamba, for its compilers"
    [ -d "$compilers/bin" ] ||
        micromamba create -q -y -p "$compilers" -c conda-forge "gxx_impl_linux-$conda" "sysroot_linux-$conda=2.28"
    once "static-$debian" unpack_packages "$debian" "$libraries" "${bundled[@]}" "${bundled_notices[@]}"
    once packagers "$tools/pip" install -q build meson-python wheel
    mkdir -p "$folder" dist
    rm -f "$folder"/*.whl
    write_notices "$libraries" >"$folder/THIRD-PARTY.txt"
    # Some of these compilers would put their own folder into every RPATH.
    sed -i -E 's/-rpath +[^ }]+//' "$compilers"/lib/gcc/*/*/*specs
    write_cross_file "$machine" "$compilers" "$libraries" >"$folder/cross.ini"
    PATH=$tools:$PATH PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 _PYTHON_HOST_PLATFORM=linux-$machine "$tools/python" -m build --wheel --no-isolation -x -o "$folder" \
        "-Cbuild-dir=$folder/meson" "-Csetup-args=--cross-file=$PWD/$folder/cross.ini" -Csetup-args=-Dprefer_static=true \
        "-Csetup-args=-Dnotices=$PWD/$folder/THIRD-PARTY.txt" >"$folder/log" 2>&1 || die "$(tail -n 30 "$folder/log")"
    wheel=$("$tools/wheel" tags --remove --platform-tag "manylinux_2_28_$machine" "$folder"/*.whl)
    mv "$folder/$wheel" dist
    local name=${wheel%%-py3-*}-linux-$machine
    tarball_from "dist/$wheel" "$name"
    check_from "$name" "$folder/meson" "dist/${name/gputrace/gputrace-check}.pyz"
    ls dist/*"$machine"*
}
