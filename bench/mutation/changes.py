"""The ways to remove or weaken one synchronizing PTX instruction, or a stream's wait."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    # The instruction, as the tables name it.
    instruction: str
    name: str
    # Both are for re.sub on a whole line of PTX.
    pattern: str
    replacement: str
    # Lanes may then reach an aligned instruction apart, and no bound covers that wait.
    may_hang: bool = False

    def applies_to(self, line: str) -> bool:
        return re.fullmatch(self.pattern, line) is not None

    def apply(self, line: str) -> str:
        return re.sub(self.pattern, self.replacement, line)


def removal(instruction: str, may_hang: bool = False) -> Change:
    return Change(instruction, "removed", rf"{re.escape(instruction)}\b.*", "", may_hang)


def group_wait(instruction: str) -> list[Change]:
    pattern = rf"({re.escape(instruction)}\S* \d+);"
    return [removal(instruction), Change(instruction, "one more group", pattern, r"\1+1;")]


def with_operand(instruction: str, name: str, pattern: str, operation: str) -> Change:
    """Puts the last operand through `operation`, in which {} stands for it."""
    computed = operation.format(r"\g<last>")
    replacement = rf"{{.reg .b32 changed; {computed}; \g<start>changed;}}"
    return Change(instruction, name, rf"(?P<start>{pattern}.*,) (?P<last>\S+);", replacement)


BLOCK_BARRIER = r"bar\.sync 0;"
BULK_WAIT = r"(cp\.async\.bulk\.wait_group) (\d+;)"
INIT = r"mbarrier\.init"
PLAIN_ARRIVE = r"mbarrier\.arrive(\.shared\S* _, \[\S+\]);"
REMOTE_ARRIVE = r"mbarrier\.arrive\.release(\.cluster\S* _, \[\S+\]);"
EXPECT = r"mbarrier\.arrive\.expect_tx"
TRY_WAIT = r"mbarrier\.try_wait\.parity"

CHANGES = [
    removal("bar.sync"),
    Change("bar.sync", "warp only", BLOCK_BARRIER, "bar.warp.sync -1;"),
    removal("bar.warp.sync", may_hang=True),
    removal("barrier.cluster"),
    Change("barrier.cluster", "block only", r"barrier\.cluster.*", "barrier.sync 0;"),
    removal("cp.async.commit_group"),
    *group_wait("cp.async.wait_group"),
    removal("cp.async.bulk.commit_group"),
    *group_wait("cp.async.bulk.wait_group"),
    Change("cp.async.bulk.wait_group", "source only", BULK_WAIT, r"\1.read \2"),
    removal("fence.proxy.async"),
    Change("fence.proxy.async", "ordinary fence", r"fence\.proxy\.async.*", "fence.acq_rel.cta;"),
    removal("wgmma.fence"),
    removal("wgmma.commit_group"),
    *group_wait("wgmma.wait_group"),
    removal("tcgen05.commit"),
    removal("tcgen05.wait::ld"),
    removal("tcgen05.wait::st"),
    removal("tcgen05.fence"),
    removal("mbarrier.init"),
    with_operand("mbarrier.init", "one arrival more", INIT, "add.s32 changed,{},1"),
    with_operand("mbarrier.init", "half the arrivals", INIT, "shr.u32 changed,{},1"),
    Change("mbarrier.arrive", "removed", PLAIN_ARRIVE, ""),
    Change("mbarrier.arrive", "relaxed", PLAIN_ARRIVE, r"mbarrier.arrive.relaxed.cta\1;"),
    Change("mbarrier.arrive", "removed", REMOTE_ARRIVE, ""),
    Change("mbarrier.arrive", "relaxed", REMOTE_ARRIVE, r"mbarrier.arrive.relaxed\1;"),
    removal("mbarrier.arrive.expect_tx"),
    with_operand("mbarrier.arrive.expect_tx", "half the bytes", EXPECT, "shr.u32 changed,{},1"),
    with_operand("mbarrier.arrive.expect_tx", "twice the bytes", EXPECT, "shl.b32 changed,{},1"),
    Change("mbarrier.try_wait", "removed", rf"{TRY_WAIT}\S* (\w+),.*", r"setp.eq.u32 \1,0,0;"),
    Change("mbarrier.try_wait", "relaxed", rf"({TRY_WAIT})(\.shared.*)", r"\1.relaxed.cta\2"),
    Change("mbarrier.try_wait", "relaxed", rf"({TRY_WAIT})\.acquire(.*)", r"\1.relaxed\2"),
    with_operand("mbarrier.try_wait", "other parity", TRY_WAIT, "xor.b32 changed,{},1"),
    removal("griddepcontrol.wait"),
    removal("griddepcontrol.launch_dependents"),
]

# This one is made in the host's source, on a line without its indentation.
STREAM_WAIT = removal("cudaStreamWaitEvent")

# Every instruction that orders anything. One that no change applies to is an error.
SYNCHRONIZING = re.compile(
    r"bar\.|barrier\.|membar|fence|mbarrier\.|\S*(wait|commit)_(group|all)|wgmma\.fence"
    r"|griddepcontrol|tcgen05\.(commit|wait|fence)"
)
