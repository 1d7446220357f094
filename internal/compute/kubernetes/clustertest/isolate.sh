# isolate.sh ADDRESS/BITS COMMAND...: runs the command where a kubelet can change nothing of the machine's.
# It is the first process of new namespaces, whose mounts are already private.
set -eu
address=$1
shift
PATH=$PATH:/usr/sbin:/sbin

mount --no-mtab --make-rshared /
mount --no-mtab -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs tmpfs /var/log
# Some paths here cannot be configured, and the package database must stay in view.
mkdir /run/lib /run/lib-work
mount -t overlay -o lowerdir=/var/lib,upperdir=/run/lib,workdir=/run/lib-work overlay /var/lib

# crun refuses a mixture of the two versions of cgroups.
if mountpoint -q /sys/fs/cgroup/unified; then umount /sys/fs/cgroup/unified; fi
for cgroup in $(findmnt --noheadings --list --output TARGET --types cgroup,cgroup2); do
	mount -o remount,bind,ro "$cgroup"
done

# Of the kernel's settings, only the network's belong to these namespaces.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
# The kubelet insists on these values, so it is shown files that hold them.
for setting in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1; do
	file=$(mktemp -p /run)
	echo "${setting#*=}" >"$file"
	mount --bind "$file" "/proc/sys/${setting%=*}"
done

ip link set lo up
ip link add pods type bridge
# A bridge with no address of its own takes that of a Pod, and loses it with the Pod.
ip link set pods address 02:00:00:00:00:01 up
ip address add "$address" dev pods

# The shell stays, to collect the processes that lose their parents.
"$@"
exit
