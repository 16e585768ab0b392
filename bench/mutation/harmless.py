"""The mutants that are still correct kernels, each with the reason. No tool should report them."""

from mutants import Mutant

AFTER_INIT = (
    "It follows only `mbarrier.init`. A bulk copy reaches its mbarrier through the generic proxy "
    "(PTX ISA, `cp.async.bulk.tensor`), so the block barrier is enough."
)
WHOLE_WARP_ARRIVES = (
    "It orders no memory, and every lane goes on to the aligned `tcgen05` instruction."
)
NO_TENSOR_FENCE = (
    "The manual asks for it, but CUTLASS and Triton emit none, so tilefuzz does not require it."
)
ONLY_TENSOR_MEMORY = (
    "It hands over tensor memory alone, for which the manual's own patterns use a relaxed mbarrier "
    "(PTX ISA 9.7.16.6.4)."
)

# By target, instruction and change.
REASONS = {
    ("tma_load", "fence.proxy.async", "removed"): AFTER_INIT,
    ("tma_load", "fence.proxy.async", "ordinary fence"): AFTER_INIT,
    ("gemm_wgmma", "fence.proxy.async", "removed"): AFTER_INIT,
    ("gemm_wgmma", "fence.proxy.async", "ordinary fence"): AFTER_INIT,
    ("tma_store", "cp.async.bulk.wait_group", "source only"): (
        "The block only has to outlive the read of its tile, and does not read the target."
    ),
    ("chained_launches", "griddepcontrol.launch_dependents", "removed"): (
        "The dependent then starts later, and still waits."
    ),
    ("gemm_wgmma", "bar.warp.sync", "removed"): (
        "It orders no memory that matters, and every lane leaves the wait and reaches the `wgmma`. "
        "CUTLASS has none there."
    ),
    ("gemm_tcgen05", "fence.proxy.async", "removed"): AFTER_INIT,
    ("gemm_tcgen05", "fence.proxy.async", "ordinary fence"): AFTER_INIT,
    ("gemm_tcgen05", "bar.warp.sync", "removed"): WHOLE_WARP_ARRIVES,
    ("gemm_tcgen05", "tcgen05.fence", "removed"): NO_TENSOR_FENCE,
    ("gemm_tcgen05", "tcgen05.wait::ld", "removed"): (
        "Each loaded value is stored before the next barrier or is never used, and a store needs "
        "its load to have ended."
    ),
    ("gemm_tcgen05_pair", "bar.warp.sync", "removed"): WHOLE_WARP_ARRIVES,
    ("gemm_tcgen05_pair", "tcgen05.fence", "removed"): NO_TENSOR_FENCE,
}

# Changes that are harmless only in some places: by target, change and a part of the source line.
REASONS_AT = {
    ("gemm_tcgen05", "relaxed", "(done, "): ONLY_TENSOR_MEMORY,
    ("gemm_tcgen05_pair", "relaxed", "shared.sums."): ONLY_TENSOR_MEMORY,
}


def why_harmless(mutant: Mutant) -> str | None:
    target, change = mutant.harness.target, mutant.change
    for (own_target, name, text), reason in REASONS_AT.items():
        if (own_target, name) == (target, change.name) and text in mutant.source_text:
            return reason
    return REASONS.get((target, change.instruction, change.name))
