#!/bin/sh
# Runs a compiler for a project's own build: through ccache, and with no flag that strips.
# Symbols take no room on the chip, and a fault's line and the stack's size come from them.
is_for_linker=
for word do
  shift
  case $word in
    -Xlinker) is_for_linker=yes; continue ;;
    -s | --strip-all | --strip-debug) ;;
    -Wl,*)
      rest=${word#-Wl,}, kept=
      while [ -n "$rest" ]; do
        case ${rest%%,*} in -s | -S | --strip-all | --strip-debug) ;; *) kept=$kept,${rest%%,*} ;; esac
        rest=${rest#*,}
      done
      [ -z "$kept" ] || set -- "$@" "-Wl$kept" ;;
    *) set -- "$@" ${is_for_linker:+-Xlinker} "$word" ;;
  esac
  is_for_linker=
done
exec ${CROSSPROOF_CCACHE:+"$CROSSPROOF_CCACHE"} "$@"
