#!/bin/sh
# After `meson install`: lets a bare LD_PRELOAD=libgputrace.so find the library, or says how.
[ -z "${DESTDIR:-}" ] || exit 0
case $1 in /*) folder=$1 ;; *) folder=$MESON_INSTALL_PREFIX/$1 ;; esac
PATH=$PATH:/sbin:/usr/sbin
if ! { ldconfig -NXv 2>/dev/null | grep -q "^$folder:" && ldconfig; }; then
    echo "The loader does not search $folder: use gputrace run, or LD_PRELOAD=\$(gputrace lib)."
fi
