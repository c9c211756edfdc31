#!/usr/bin/env bash
# ceph.sh start|stop DIR: Debian's Ceph on loopback, as one monitor, one OSD in memory and a gateway.
# The gateway's address goes to DIR/url. The users one and two have the keys NAME and NAME-secret.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath "${2:?usage: $0 start|stop DIR}")
export CEPH_CONF=$DIR/ceph.conf
halt gateway osd monitor
if [ "$1" = stop ]; then exit 0; fi

trap 'halt gateway osd monitor' EXIT
cd "$DIR"
mkdir -p mon.a osd.0 client.rgw
monitor=127.0.0.1:$(free_port) gateway=127.0.0.1:$(free_port) fsid=$(</proc/sys/kernel/random/uuid)
echo "http://$gateway" >url
cat >ceph.conf <<END
[global]
fsid = $fsid
mon_host = [v2:$monitor]
ms_bind_msgr1 = false
auth_cluster_required = none
auth_service_required = none
auth_client_required = none
ms_mon_client_mode = crc
run_dir = $DIR
crash_dir = $DIR
log_file = $DIR/\$name.log
mon_cluster_log_file = $DIR/cluster.log
mon_data = $DIR/\$name
osd_data = $DIR/\$name
rgw_data = $DIR/\$name
mon_data_avail_crit = 1
paxos_propose_interval = 0.05
osd_objectstore = memstore
osd_pool_default_size = 1
osd_pool_default_pg_num = 1
osd_pool_default_pgp_num = 1
osd_pool_default_pg_autoscale_mode = off
osd_crush_chooseleaf_type = 0
rgw_frontends = beast endpoint=$gateway
[osd]
public_addr = 127.0.0.1
cluster_addr = 127.0.0.1
END

# Only Debian's own Python has the rados module.
admin() { timeout 30 /usr/bin/python3 /usr/bin/ceph "$@"; }
osd_is_up() { admin osd stat | grep -q '1 up'; }

monmaptool --create --clobber --fsid "$fsid" --addv a "[v2:$monitor]" monmap >/dev/null
ceph-mon --mkfs -i a --monmap monmap
spawn monitor ceph-mon -f -i a
admin osd create >/dev/null
ceph-osd -i 0 --mkfs --no-mon-config
spawn osd ceph-osd -f -i 0
await osd osd_is_up
spawn gateway radosgw -f -n client.rgw
await gateway curl --fail --noproxy '*' --max-time 2 "$(<url)"
for user in one two; do
  timeout 60 radosgw-admin user create --uid $user --display-name $user --access-key $user --secret $user-secret >/dev/null
done
trap - EXIT
