#!/bin/sh
# Builds the engine as libfabmix_r.a. Run it from the package's src. An argument names Rust's target, if that is not its host.
# FABMIX_PROFILE=dev builds faster, and CARGO_TARGET_DIR keeps the build for the next install.
set -eu

PATH=$PATH:$HOME/.cargo/bin
if ! cargo --version || ! rustc --version; then
  echo "Building fabmix from source needs Rust 1.89 or later: install it with rustup or your system's packages." >&2
  exit 1
fi
if [ ! -f rust/core/src/lib.rs ]; then
  echo "rust/core must lead to the top of fabmix's repository; clone that with: git clone -c core.symlinks=true" >&2
  exit 1
fi

here=$PWD
scratch=$here/.engine
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch"
target=${1:-}
profile=${FABMIX_PROFILE:-release}
built=${CARGO_TARGET_DIR:-$scratch/target}
set -- --locked --profile "$profile" --manifest-path "$here/rust/Cargo.toml" --target-dir "$built"
[ -z "$target" ] || set -- "$@" --target "$target"

# A source package has its crates inside. Its build needs no network, keeps to two cores, and leaves the user's home alone.
if [ -f rust/vendor.tar.xz ]; then
  tar -xJf rust/vendor.tar.xz -C "$scratch"
  export CARGO_HOME="$scratch/home" CARGO_BUILD_JOBS="${CARGO_BUILD_JOBS:-2}"
  set -- "$@" --offline --config 'source.crates-io.replace-with="inside"' --config 'source.inside.directory=".engine/vendor"'
fi

case $target in *-windows-gnu)
  # Rust links its build scripts with libgcc_eh, whose contents Rtools has in libgcc.
  : >"$scratch/libgcc_eh.a"
  export LIBRARY_PATH="${LIBRARY_PATH:-};$scratch"
esac

cargo build "$@"
[ "$profile" != dev ] || profile=debug
cp "$built/$target/$profile/libfabmix_r.a" .
