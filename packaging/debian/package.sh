#!/usr/bin/env bash
# package.sh BUILD: makes a Debian package in that build folder, whose prefix must be /usr.
set -euo pipefail
umask 022

here=$(cd "$(dirname "$0")" && pwd)
cd "$1"
rm -rf debian
root=$PWD/debian/bsmc
meson install --quiet --strip --destdir "$root"

mkdir -p "$root/DEBIAN" "$root/usr/lib/python3/dist-packages"
cp -r "$root/usr/share/bsmc/python/bsm" "$root/usr/lib/python3/dist-packages"
(cd "$root/usr/share/doc/bsmc" && cat LICENSE THIRD-PARTY.md >copyright)
gzip -9n "$root/usr/share/man/man1/bsmc.1"

# dpkg-shlibdeps insists on a source package's control file, and reads nothing from it.
touch debian/control
# Without its libraries the JIT does not load, and `bsmc run` uses the C compiler.
mapfile -t jit < <(find "$root" -name bsm_jit.so)
((${#jit[@]} == 0)) || cp /usr/share/doc/llvm-19-dev/copyright "$root/usr/share/doc/bsmc/LICENSE.llvm"
needs=$(dpkg-shlibdeps -O -dDepends "$root/usr/bin/bsmc" -dRecommends "${jit[@]}")
version=$("$root/usr/bin/bsmc" --version)
sed -e "s/@version@/${version#bsmc }/" -e "s/@architecture@/$(dpkg --print-architecture)/" \
  -e "s/@size@/$(du -sk "$root" | cut -f1)/" \
  -e "s/@libraries@/$(sed -n 's/^shlibs:Depends=//p' <<<"$needs")/" \
  -e "s/@jit@/$(sed -n 's/^shlibs:Recommends=//p' <<<"$needs")/" -e '/^Recommends: $/d' \
  "$here/control" >"$root/DEBIAN/control"
dpkg-deb --root-owner-group --build "$root" .
