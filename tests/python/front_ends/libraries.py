"""`python libraries.py NAME,...`: a few kernels of each library, against references."""

import importlib.util
import sys

import torch
from torch.nn import functional


def random(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, device="cuda", dtype=dtype)


def expect_close(got, expected):
    torch.testing.assert_close(got.float(), expected.float(), atol=5e-2, rtol=5e-2)


def expect_same_function(function, reference, *inputs):
    inputs = [one.requires_grad_() for one in inputs]
    results = []
    for each in (function, reference):
        out = each(*(one.clone() for one in inputs))
        results.append((out.detach().clone(), *torch.autograd.grad(out.square().sum(), inputs)))
    for got, expected in zip(*results, strict=True):
        expect_close(got, expected)


def rms_norm(x, weight):
    return functional.rms_norm(x, weight.shape, weight, 1e-6)


def attention(q, k, v, **options):
    heads_first = (one.float().transpose(-2, -3) for one in (q, k, v))
    return functional.scaled_dot_product_attention(*heads_first, **options).transpose(-2, -3)


def liger():
    from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction
    from liger_kernel.ops.rms_norm import LigerRMSNormFunction

    x, weight = random(5, 100, dtype=torch.float), random(100, dtype=torch.float)
    expect_same_function(lambda *both: LigerRMSNormFunction.apply(*both, 1e-6), rms_norm, x, weight)
    labels = torch.randint(100, (5,), device="cuda")
    expect_same_function(
        lambda x: LigerCrossEntropyFunction.apply(x, labels, None)[0],
        lambda x: functional.cross_entropy(x, labels),
        x,
    )


def fla():
    from fla.ops.simple_gla import chunk_simple_gla, fused_recurrent_simple_gla

    q, k, v = random(3, 1, 70, 1, 32) / 2
    expected = torch.einsum("bthd,bshd->bhts", q.float(), k.float()).tril() @ v[0, :, 0].float()
    for function in (chunk_simple_gla, fused_recurrent_simple_gla):
        expect_close(function(q, k, v, scale=1.0)[0], expected.transpose(1, 2))


def mamba():
    # The package's own import needs its extension, which its Triton kernels do not.
    spec = importlib.util.find_spec("mamba_ssm")
    sys.modules["mamba_ssm"] = importlib.util.module_from_spec(spec)
    from mamba_ssm.ops.triton import layernorm_gated, selective_state_update

    x, z, step = random(3, 2, 100, dtype=torch.float)
    weight = random(100, dtype=torch.float)
    gated = layernorm_gated.rmsnorm_fn(x, weight, None, z)
    expect_close(gated, rms_norm(x, weight) * functional.silu(z))
    state, (b, c) = random(2, 100, 16, dtype=torch.float), random(2, 2, 16, dtype=torch.float)
    inputs = x, step.abs(), -torch.rand(100, 16, device="cuda"), b, c, weight, z, weight.abs()
    expected = selective_state_update.selective_state_update_ref(state.clone(), *inputs)
    expect_close(selective_state_update.selective_state_update(state, *inputs), expected)


def quack():
    from quack import rmsnorm, softmax
    from quack.gemm_interface import gemm

    x, weight = random(5, 192), random(192, dtype=torch.float)
    expect_close(rmsnorm(x, weight), rms_norm(x.float(), weight))
    expect_close(softmax(x), x.softmax(1))
    a, b = random(136, 72), random(72, 200)
    expect_close(gemm(a, b, tuned=False), a.float() @ b.float())


def flash_attention():
    from flash_attn.cute import flash_attn_func

    q, k, v = random(3, 1, 200, 2, 64)
    expect_close(flash_attn_func(q, k, v, causal=True)[0], attention(q, k, v, is_causal=True))


def tilelang():
    import tilelang
    import tilelang.language as T

    @T.prim_func
    def product(
        a: T.Tensor((128, 96), "bfloat16"),
        b: T.Tensor((96, 64), "bfloat16"),
        c: T.Tensor((128, 64), "float32"),
    ):
        with T.Kernel(2, threads=128) as row:
            left, right = T.alloc_shared((64, 32), "bfloat16"), T.alloc_shared((32, 64), "bfloat16")
            total = T.alloc_fragment((64, 64), "float32")
            T.clear(total)
            for k in T.Pipelined(3, num_stages=2):
                T.copy(a[row * 64, k * 32], left)
                T.copy(b[k * 32, 0], right)
                T.gemm(left, right, total)
            T.copy(total, c[row * 64, 0])

    a, b = random(128, 96), random(96, 64)
    expect_close(tilelang.compile(product, out_idx=[2])(a, b), a.float() @ b.float())


def flashinfer():
    import flashinfer

    x, residual, weight = random(5, 256), random(5, 256), random(256)
    expect_close(flashinfer.rmsnorm(x, weight), rms_norm(x, weight))
    expected = rms_norm(x + residual, weight)
    flashinfer.fused_add_rmsnorm(x, residual, weight)
    expect_close(x, expected)


torch.manual_seed(0)
for name in sys.argv[1].split(","):
    globals()[name]()
    print(name, flush=True)
