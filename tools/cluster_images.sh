#!/usr/bin/env bash
# Takes the guest's ROOT and a FOLDER of image archives, and unpacks them into FOLDER/containerd.
# The guest's own containerd does it here, since under emulation it would take many minutes.
set -euo pipefail

exec unshare --mount --net --pid --fork --kill-child bash -euc '
    mount --bind "$2" "$1/mnt"
    mount -t proc proc "$1/proc"
    mount -t tmpfs tmpfs "$1/run"
    printf "%s\n" "version = 2" "disabled_plugins = [\"io.containerd.grpc.v1.cri\"]" >"$1/run/config.toml"
    chroot "$1" containerd --config /run/config.toml --root /mnt/containerd --log-level error &
    for archive in "$2"/*.tar; do
        chroot "$1" ctr --connect-timeout 60s --namespace k8s.io images import - <"$archive"
    done
    kill $!
    wait
' unpack "$@"
