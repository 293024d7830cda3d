#!/bin/sh
# Installs QEMU and CoreDNS, builds the guest's kernel, initramfs and root disk into .tools/guest/
# unless they are up to date, and prints that folder. It needs Debian 12 on amd64, and root to install.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
out=$(cd "$here/../.." && pwd)/.tools/guest
assets=$("$here/../tools.sh" guest)
packages="containerd runc containernetworking-plugins busybox-static iptables mount libc6 libseccomp2 libip4tc2 libip6tc2
  libxtables12 libmnl0 libnftnl11 libmount1 libblkid1 libselinux1 libpcre2-8-0 libsmartcols1"
boot_modules="virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk"

install_programs() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends qemu-system-x86 iproute2 e2fsprogs
}

download() {
  apt-get update -qq
  rm -rf "$out/debs" "$out/debs.part"
  mkdir -p "$out/debs.part"
  kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2; exit}')
  (cd "$out/debs.part" && apt-get download -qq -o APT::Sandbox::User=root "$kernel" $packages)
  echo "$packages" >"$out/debs.part/list"
  mv "$out/debs.part" "$out/debs"
}

make_root() {
  for deb in "$out"/debs/*.deb; do dpkg-deb -x "$deb" "$root"; done
  mv "$root"/boot/vmlinuz-* "$out/vmlinuz"
  cp "$root/bin/busybox" "$out/busybox"
  cp "$assets/kubelet" "$assets/kube-proxy" "$root/usr/bin/"
  cp -R "$here/root/." "$root/"
  mkdir -p "$root/proc" "$root/sys" "$root/dev" "$root/run" "$root/tmp" "$root/var/log"
  for applet in $("$out/busybox" --list-full); do
    [ -e "$root/$applet" ] || ln -s /bin/busybox "$root/$applet"
  done
  for name in iptables iptables-save iptables-restore; do ln -sf xtables-legacy-multi "$root/usr/sbin/$name"; done
  "$out/busybox" depmod -b "$root" "$(ls "$root/lib/modules")"
  rm -f "$out/root.img"
  truncate -s 16G "$out/root.img"
  mke2fs -q -t ext4 -O ^has_journal -d "$root" "$out/root.img"
}

make_initramfs() {
  mkdir -p "$ram/dev" "$ram/root"
  cp "$out/busybox" "$ram/"
  for module in $boot_modules; do find "$root/lib/modules" -name "$module.ko" -exec cp {} "$ram/" \;; done
  cat >"$ram/init" <<INIT
#!/busybox sh
for module in $boot_modules; do /busybox insmod /\$module.ko; done
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 -o noinit_itable /dev/vda /root
exec /busybox switch_root /root /init
INIT
  chmod +x "$ram/init"
  (cd "$ram" && find . | "$out/busybox" cpio -o -H newc) >"$out/initramfs"
}

for program in qemu-system-x86_64 ip mke2fs; do
  command -v "$program" >/dev/null || install_programs >&2
done
stamp=$(find "$here/disk.sh" "$here/root" "$assets/kubelet" -type f | sort | xargs cat | cksum)
if [ "$(cat "$out/stamp" 2>/dev/null)" != "$stamp" ]; then
  root=$out/work/root ram=$out/work/ram
  rm -rf "$out/work" "$out/stamp"
  mkdir -p "$root"
  [ "$(cat "$out/debs/list" 2>/dev/null)" = "$packages" ] || download >&2
  make_root >&2
  make_initramfs >&2
  rm -rf "$out/work"
  echo "$stamp" >"$out/stamp"
fi
echo "$out"
