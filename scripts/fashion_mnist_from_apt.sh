#!/bin/sh
# Puts Fashion-MNIST in dimsweep's cache from Debian's package, without root and without installing
# anything. Where that cannot be done it changes nothing, and dimsweep downloads the files itself.
set -u

folder=$("$1" -c '
from dimsweep.disk import cache_folder
from dimsweep.data.builtin import fashion_mnist
print("" if fashion_mnist.find_local() else cache_folder() / "fashion_mnist")')
[ -n "$folder" ] && command -v apt-get >/dev/null || exit 0

echo "Fetching Fashion-MNIST from the package dataset-fashion-mnist."
# Beside the cache, so that each file arrives there whole, by a rename.
mkdir -p "$folder" && folder=$(cd "$folder" && pwd) && work=$(mktemp -d "$folder/.apt.XXXXXX") || exit 0
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/cache/archives/partial"

apt() {
    apt-get -qq -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" "$@"
}

(
    cd "$work" || exit
    apt update  # one unreachable source need not matter
    apt download dataset-fashion-mnist &&
        dpkg -x ./*.deb unpacked &&
        mv unpacked/usr/share/datasets/fashion-mnist/*-ubyte.gz "$folder"
) >/dev/null 2>&1 || echo "That package is not available."
