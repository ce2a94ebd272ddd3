#!/usr/bin/env bash
# sysroot.sh FOLDER: unpacks Debian's arm64 builds of our libraries there, and writes the cross file
# FOLDER/sysroot.ini. APT gets a state of its own, so the system's packages stay as they are.
set -euo pipefail

mkdir -p "$1"/apt/lists/partial
cd "$1"
touch apt/status
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
  -o "Dir::State=$PWD/apt" -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt"
  -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" download libdragonbox-dev libsuitesparse-dev libutf8proc-dev '^libutf8proc[0-9]+$' \
  libyajl-dev
for package in *.deb; do
  dpkg -x "$package" .
done
rm -r apt ./*.deb
printf "[constants]\nsysroot = '%s'\n" "$PWD" >sysroot.ini
