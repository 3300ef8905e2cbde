#!/usr/bin/env bash
# usage, as root: with-slurm.sh COMMAND...
# Runs COMMAND against a throw-away one-node SLURM, on the loopback of a private network namespace.
set -euo pipefail
if [ -z "${IN_NAMESPACE:-}" ]; then IN_NAMESPACE=1 exec unshare --net --mount bash "$0" "$@"; fi
ip link set lo up
ip addr add 127.0.0.2/8 dev lo # without a second loopback address start-up hangs

home=$(mktemp -d)
chmod 755 "$home"
host=$(hostname -s)
daemons=()

stop() {
  scancel --user root 2>/dev/null || true
  for pid in "${daemons[@]}"; do
    kill "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  rm -rf "$home"
}
trap stop EXIT

start() {
  "$@" >>"$home/daemons.log" 2>&1 &
  daemons=($! "${daemons[@]}")
}

await() {
  for _ in $(seq 150); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  tail -20 "$home/daemons.log"
  exit 1
}

node_is_idle() { sinfo --noheader --format %T | grep -qx idle; }

mkdir "$home/state" "$home/spool"
mount --bind "$home" /etc/slurm # seen in this namespace alone; the executor drops SLURM_CONF
cat >"$home/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
mungekey --create --keyfile "$home/munge.key"
start munged --foreground --key-file="$home/munge.key" --socket="$home/munge.sock" \
  --pid-file="$home/munge.pid" --seed-file="$home/munge.seed"
await munge --no-input --socket "$home/munge.sock"
start slurmctld -D
start slurmd -D
await node_is_idle
"$@"
