# Sourced by each imitation tool. It fails unless it is set up as Cadence's tools must be.
refuse() { echo "${0##*/}: $*" >&2; exit 1; }
param() { sed -n "s/^$1 *= *//p" "$params"; }

tools=$XTENSA_TOOLCHAIN/$TOOLCHAIN_VER/XtensaTools
params=$XTENSA_SYSTEM/$XTENSA_CORE-params
[ "$tools/bin" -ef "${0%/*}" ] || refuse "XTENSA_TOOLCHAIN and TOOLCHAIN_VER name other tools"
[ "$(command -v xt-run)" -ef "$tools/bin/xt-run" ] || refuse "the tools are not on PATH"
[ -f "$params" ] || refuse "there is no Xtensa core named $XTENSA_CORE in the registry"
[ "$XTENSA_SYSTEM/default-params" -ef "$params" ] || refuse "the registry has no default core"
! grep -q /vendor/build "$params" || refuse "the params still hold the vendor's paths"
[ "$(param install-prefix)" -ef "$tools" ] || refuse "install-prefix is wrong"
[ -f "$(param xtensa-tools)/lib/iss" ] || refuse "xtensa-tools is wrong"
core=$(param config-prefix)
[ -f "$(param isa-base-dlls)" ] || refuse "a path under config-prefix is wrong"
grep -q "^FEATURE $XTENSA_CORE " "$XTENSAD_LICENSE_FILE" || refuse "License checkout failed"
! env | grep -qE '^(AWS_|ACTIONS_|CROSSPROOF_OIDC|GITHUB_TOKEN)' || refuse "a credential got here"
. "$core/open-tools.sh"
