"""A real Slurm of one node, which listens on loopback and keeps its files in one folder."""

import contextlib
import ctypes.util
import getpass
import os
import shutil
import socket
import subprocess

from running import wait_until

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"
# Slurm listens on the address of the machine's own name.
AS_LOCALHOST = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME": "localhost"}

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES State=UP
"""


def is_installed():
    return shutil.which("slurmctld", path=SEARCH_PATH) and ctypes.util.find_library("nss_wrapper")


def free_ports():
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        return one.getsockname()[1], two.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": SEARCH_PATH,
        }

    def __call__(self, *command, cwd=None):
        done = subprocess.run(
            [*map(str, command)], cwd=cwd, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @contextlib.contextmanager
    def daemon(self, *command):
        with (
            (self.folder / f"{command[0]}.log").open("w") as log,
            subprocess.Popen(
                command, env=self.environment | AS_LOCALHOST, stdout=log, stderr=log
            ) as process,
        ):
            try:
                yield
            finally:
                process.terminate()


@contextlib.contextmanager
def running_cluster(folder):
    cluster = Cluster(folder)
    user = getpass.getuser()
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(ports=free_ports(), user=user, folder=folder)
    )
    cluster("mungekey", "--create", f"--keyfile={folder}/munge.key")
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    # munged checks that every user can reach its socket, which no other user needs to here.
    with cluster.daemon(
        "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files
    ):
        wait_until((folder / "munge.socket").exists, pause_seconds=0.2)
        with cluster.daemon("slurmctld", "-D"), cluster.daemon("slurmd", "-D", "-N", "node"):
            try:
                wait_until(
                    lambda: cluster("sinfo", "--noheader", "--format=%T") == "idle",
                    pause_seconds=0.2,
                )
                yield cluster
            finally:
                cluster("scancel", f"--user={user}")
                wait_until(lambda: cluster("squeue", "--noheader") == "", pause_seconds=0.2)
