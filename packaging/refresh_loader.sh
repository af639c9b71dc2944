#!/bin/sh
# After `meson install`: lets a bare LD_PRELOAD=libgputrace.so find the library.
[ -z "${DESTDIR:-}" ] || exit 0
case $1 in /*) folder=$1 ;; *) folder=$MESON_INSTALL_PREFIX/$1 ;; esac
PATH=$PATH:/sbin:/usr/sbin
if ldconfig -NXv 2>/dev/null | grep -q "^$folder:"; then ldconfig || true; fi
