#!/usr/bin/env bash
# Installs the programs that `make test-deploy` needs into FOLDER/bin. Needs micromamba and apt.
set -euo pipefail
folder=$(realpath -m "$1")

if ! command -v micromamba >/dev/null || ! command -v apt-get >/dev/null; then
    echo "These tests need micromamba, on Debian or Ubuntu. See docs/internals/development.md." >&2
    exit 1
fi
micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
    kubernetes-helm kubernetes-server kubernetes-client etcd actionlint docker-compose jq

# conda-forge's Prometheus has no promtool. Debian's is unpacked, so that no service starts.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod a+rwx "$scratch" # apt downloads as a user of its own.
cd "$scratch"
apt-cache show prometheus >/dev/null 2>&1 || apt-get update -qq
apt-get download -qq prometheus
apt-get download -qq promtool 2>/dev/null || true # A package of its own in later releases.
for package in *.deb; do dpkg-deb --extract "$package" .; done
install usr/bin/prometheus usr/bin/promtool "$folder/bin"
