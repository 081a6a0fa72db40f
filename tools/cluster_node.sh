#!/usr/bin/env bash
# Installs QEMU, and writes to FOLDER the files of the guest that `make test-cluster` boots:
# Debian 13 with a kernel, containerd and CoreDNS. Run image_base.sh first, for mmdebstrap.
set -euo pipefail
folder=$(realpath -m "$1")

packages=(qemu-system-x86 e2fsprogs socat)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
fi
[ ! -d "$folder" ] || exit 0

rm -rf "$folder.partial"
mkdir -p "$folder.partial"
mmdebstrap --quiet --mode=root --variant=essential --format=directory \
    --include=linux-image-cloud-amd64,tiny-initramfs,kmod,mount,iproute2,nftables,busybox-static \
    --include=containerd,runc,containernetworking-plugins \
    --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
    --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --customize-hook='chroot "$1" sh -c "mktirfs -o /initrd -m no -M no --include-modules=virtio_pci,virtio_blk,ext4 $(ls "$1/usr/lib/modules")"' \
    trixie "$folder.partial/root" "${DEBIAN_MIRROR:-http://deb.debian.org/debian}"
micromamba create --quiet --yes --prefix "$folder.partial/conda" --channel conda-forge coredns
install "$folder.partial/conda/bin/coredns" "$folder.partial/root/usr/local/bin"
mv "$folder.partial" "$folder"
