"""The forms in which each lane computes by itself, and the warp collectives."""

from form import Form, approximate, exact

WIDTHS = (16, 32, 64)
HALVES = ("f16", "f16x2", "bf16", "bf16x2")
ROUNDING = "(.rn,.rz,.rm,.rp)"
TO_INTEGER = "(.rni,.rzi,.rmi,.rpi)"
FLOAT_RELATIONS = "(eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan)"


def move() -> list[Form]:
    return exact(
        *(f"mov.{t} >{t}, <{t}" for t in ("pred", "b16", "b32", "b64")),
        "mov.b32 >b32, <b16*2",
        "mov.b32 >b16*2, <b32",
        "mov.b64 >b64, <(b16*4,b32*2)",
        "mov.b64 >(b16*4,b32*2), <b64",
        "mov.b64 {_, >b32}, <b64",
        "mov.b64 >b64, {<b32, 7}",
        ".reg .b128 w; mov.b128 w, <b64*2; mov.b128 >b64*2, w",
        ".reg .b8 w, x, y, z; mov.b32 {w, x, y, z}, <b32; mov.b32 >b32, {z, w, y, x}",
        ".reg .b8 x, y; mov.b16 {x, y}, <b16; mov.b16 >b16, {y, x}",
        "mov.f32 >f32, (0f40490FDB,0d400921FB54442D18,1.5)",
        "mov.f64 >f64, (0f40490FDB,0d400921FB54442D18,1.5)",
        "mov.pred >pred, (0,1,-1)",
    )


def integer() -> list[Form]:
    forms = []
    for n in WIDTHS:
        b = f"b{n}"
        forms += exact(
            f"(add,sub,mul.lo,mul.hi,div,rem,min,max).(u,s){n} >{b}, <{b}, <{b}",
            f"(add,mul.hi,min).(u,s){n} >{b}, <{b}, -3",
            f"(mad.lo,mad.hi,sad).(u,s){n} >{b}, <{b}, <{b}, <{b}",
            f"(abs,neg).s{n} >{b}, <{b}",
        )
    for n in (16, 32):
        forms += exact(
            f"mul.wide.(u,s){n} >b{2 * n}, <b{n}, (<b{n},-3)",
            f"mad.wide.(u,s){n} >b{2 * n}, <b{n}, <b{n}, <b{2 * n}",
        )
    return forms + exact(
        "(add.sat,sub.sat,min.relu,max.relu).s32 >b32, <b32, <b32",
        "(add,min,max).(u,s)16x2 >b32, <b32, <b32",
        "(min,max).relu.s16x2 >b32, <b32, <b32",
        "(mad,mad24).hi.sat.s32 >b32, <b32, <b32, <b32",
        "mul24.(lo,hi).(u,s)32 >b32, <b32, <b32",
        "mad24.(lo,hi).(u,s)32 >b32, <b32, <b32, <b32",
        "(dp4a,dp2a.lo,dp2a.hi).(u,s)32.(u,s)32 >b32, <b32, <b32, <b32",
    )


def carry() -> list[Form]:
    forms = []
    for n in (32, 64):
        two, three = f">b{n}, <b{n}, <b{n}", f">b{n}, <b{n}, <b{n}, <b{n}"
        carry_in, carry_out = f"add.cc.u{n} {two}", f"addc.u{n} >b{n}, 0, 0"
        borrow_in, borrow_out = f"sub.cc.u{n} {two}", f"subc.u{n} >b{n}, 0, 0"
        forms += exact(
            f"add.cc.(u,s){n} {two}; {carry_out}",
            f"sub.cc.(u,s){n} {two}; {borrow_out}",
            f"mad.(lo,hi).cc.(u,s){n} {three}; {carry_out}",
            f"{carry_in}; addc(,.cc).u{n} {two}; {carry_out}",
            f"{borrow_in}; subc(,.cc).u{n} {two}; {borrow_out}",
            f"{carry_in}; madc.(lo,hi)(,.cc).(u,s){n} {three}; {carry_out}",
            f"{carry_in}; {borrow_out}",
            f"{borrow_in}; {carry_out}",
        )
    return forms


def bits() -> list[Form]:
    forms = exact("(and,or,xor).pred >pred, <pred, <pred", "not.pred >pred, <pred")
    for n in WIDTHS:
        b = f"b{n}"
        forms += exact(
            f"(and,or,xor).{b} >{b}, <{b}, <{b}",
            f"(not,cnot).{b} >{b}, <{b}",
            f"(shl.b,shr.b,shr.u,shr.s){n} >{b}, <{b}, (<count,<wild_count,5)",
        )
    for n in (32, 64):
        b = f"b{n}"
        forms += exact(
            f"(popc,clz).{b} >b32, <{b}",
            f"brev.{b} >{b}, <{b}",
            f"bfind(,.shiftamt).(u,s){n} >b32, <{b}",
            f"bfe.(u,s){n} >{b}, <{b}, <count, <count",
            f"bfi.{b} >{b}, <{b}, <{b}, <count, <count",
        )
    return forms + exact(
        "lop3.b32 >b32, <b32, <b32, <b32, (0,1,0x1a,0x80,0x96,0xca,0xea,0xff)",
        "lop3.(and,or).b32 >b32|>pred, <b32, <b32, <b32, 0x80, <pred",
        "lop3.or.b32 _|>pred, <b32, <b32, <b32, 0x80, <pred",
        "prmt.b32(,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16) >b32, <b32, <b32, <noise",
        "shf.(l,r).(clamp,wrap).b32 >b32, <b32, <b32, <wild_count",
        "bmsk.(clamp,wrap).b32 >b32, <count, <count",
        "szext.(clamp,wrap).(u,s)32 >b32, <b32, <count",
        "fns.b32 >b32, <b32, <bit_index, <bit_offset",
    )


def video() -> list[Form]:
    two, three = ">b32, <b32, <b32", ">b32, <b32, <b32, <b32"
    types = "(u32.u32.u32,s32.s32.s32,u32.s32.u32,s32.u32.s32)"
    return exact(
        f"v(add,sub,absdiff,min,max).{types} {two}",
        f"v(add,sub).{types}.add {three}",
        "vsh(l,r).(u32.u32,s32.s32,u32.s32).u32.(clamp,wrap) >b32, <b32, <count",
        "vsh(l,r).u32.u32.u32.clamp.add >b32, <b32, <count, <b32",
        f"vset.(u32.u32,s32.u32).(eq,lt,ge) {two}",
        f"vset.s32.s32.(ne,le,gt).add {three}",
        f"v(add,sub,avrg,absdiff,min,max)(2,4).{types}(,.sat,.add) {three}",
        f"vset(2,4).(u32.u32,s32.s32).(eq,ne,lt,le,gt,ge)(,.add) {three}",
        f"vmad.{types}(,.po) >b32, (<b32,<b32.h1), <b32.b2, <b32",
        f"vmad.{types} {three}",
        f"vadd2.{types}(,.sat,.add) >b32.h1, <b32.h23, <b32.h01, <b32",
        f"vabsdiff4.{types}(,.sat,.add) >b32.b310, <b32.b7140, <b32.b2265, <b32",
        "vset4.s32.u32.lt(,.add) >b32.b20, <b32.b0123, <b32, <b32",
    )


def compare() -> list[Form]:
    forms = []
    for n in WIDTHS:
        b = f"b{n}"
        forms += exact(
            f"setp.(eq,ne).{b} >pred, <{b}, <{b}",
            f"setp.(eq,ne,lt,le,gt,ge).(u,s){n} >pred, <{b}, <{b}",
            f"setp.(lo,ls,hi,hs).u{n} >pred, <{b}, <{b}",
            f"set.lt.(u32,s32,f32).(u,s){n} >b32, <{b}, <{b}",
            f"selp.{b} >{b}, <{b}, <{b}, <pred",
            f"slct.{b}.s32 >{b}, <{b}, <{b}, <b32",
            f"slct(,.ftz).{b}.f32 >{b}, <{b}, <{b}, <f32",
        )
    for t in ("f32", "f64", "f16", "bf16"):
        forms += exact(f"setp.{FLOAT_RELATIONS}.{t} >pred, <{t}, <{t}")
    for t in ("f16x2", "bf16x2"):
        forms += exact(
            f"setp.(eq,ltu,ge,nan).{t} >pred|>pred, <{t}, <{t}",
            f"setp.lt.xor.{t} >pred|>pred, <{t}, <{t}, <pred",
            f"set.(eq,ltu).({t},u32,s32).{t} >b32, <{t}, <{t}",
        )
    return forms + exact(
        "setp.(eq,lt).ftz.f32 >pred, <f32, <f32",
        "setp.(eq,lt).ftz.f16 >pred, <f16, <f16",
        "setp.lt.ftz.f16x2 >pred|>pred, <f16x2, <f16x2",
        "setp.lt.s32 >pred|>pred, <b32, <b32",
        "setp.lt.(and,or,xor).s32 >pred(,|>pred), <b32, <b32, (,!)<pred",
        "set.gtu.(and,or,xor)(,.ftz).(u32,f32).f32 >b32, <f32, <f32, (,!)<pred",
        "set.le.(u32,f32).f64 >b32, <f64, <f64",
        "set.le.(f16,u16,s16).f16 >b16, <f16, <f16",
        "set.le.(u16,s16).bf16 >b16, <bf16, <bf16",
        "set.le.u32.f16 >b32, <f16, <f16",
        "set.le.u32.bf16 >b32, <bf16, <bf16",
        "set.le.(f16,bf16).f32 >b16, <f32, <f32",
        "set.le.(f16,bf16).s32 >b16, <b32, <b32",
        "selp.f32 >f32, <f32, 0f3F800000, (,!)<pred",
        "testp.(finite,infinite,number,notanumber,normal,subnormal).f32 >pred, <f32",
        "testp.(finite,infinite,number,notanumber,normal,subnormal).f64 >pred, <f64",
    )


def floating() -> list[Form]:
    return exact(
        f"(add,sub,mul){ROUNDING}(,.ftz)(,.sat).f32 >f32, <f32, <f32",
        "(add,sub,mul).f32 >f32, <f32, <f32",
        f"fma{ROUNDING}(,.ftz)(,.sat).f32 >f32, <f32, <f32, <f32",
        "mad.rn.f32 >f32, <f32, <f32, <f32",
        f"div{ROUNDING}(,.ftz).f32 >f32, <f32, <f32",
        f"(rcp,sqrt){ROUNDING}(,.ftz).f32 >f32, <f32",
        "(abs,neg)(,.ftz).f32 >f32, <f32",
        "(min,max)(,.ftz)(,.NaN)(,.xorsign.abs).f32 >f32, <f32, <f32",
        "copysign.f32 >f32, <f32, <f32",
        f"(add,sub,mul,div){ROUNDING}.f64 >f64, <f64, <f64",
        f"(fma,mad){ROUNDING}.f64 >f64, <f64, <f64, <f64",
        f"(rcp,sqrt){ROUNDING}.f64 >f64, <f64",
        "(abs,neg).f64 >f64, <f64",
        "(add,min,max,copysign).f64 >f64, <f64, <f64",
    )


def half() -> list[Form]:
    forms = []
    for t in HALVES:
        ftz, sat = ("(,.ftz)", "(,.sat)") if t.startswith("f16") else ("", "")
        forms += exact(
            f"(add,sub,mul).rn{ftz}{sat}.{t} >{t}, <{t}, <{t}",
            f"fma.rn{ftz}{sat}.{t} >{t}, <{t}, <{t}, <{t}",
            f"fma.rn{ftz}.relu.{t} >{t}, <{t}, <{t}, <{t}",
            f"(abs,neg){ftz}.{t} >{t}, <{t}",
            f"(min,max){ftz}(,.NaN)(,.xorsign.abs).{t} >{t}, <{t}, <{t}",
        )
    return forms


def approximations() -> list[Form]:
    forms = [
        *approximate("div.(approx,full)(,.ftz).f32 >f32, <f32, <f32", relative=2**-22),
        *approximate("(rcp,sqrt).approx(,.ftz).f32 >f32, <f32", relative=2**-23),
        *approximate("rsqrt.approx(,.ftz).f32 >f32, <f32", relative=2**-22.9),
        *approximate("ex2.approx(,.ftz).f32 >f32, <f32", relative=2**-22),
        *approximate("lg2.approx(,.ftz).f32 >f32, <f32", relative=2**-22, absolute=2**-22),
        *approximate("(sin,cos).approx(,.ftz).f32 >f32, <angle", absolute=2**-20.5),
        *approximate("tanh.approx.f32 >f32, <f32", relative=2**-11),
        *approximate("(rcp.approx.ftz,rsqrt.approx,rsqrt.approx.ftz).f64 >f64, <f64", 2**-19),
    ]
    for t in ("f16", "f16x2"):
        forms += approximate(f"tanh.approx.{t} >{t}, <{t}", absolute=2**-10.987)
        forms += approximate(f"ex2.approx.{t} >{t}, <{t}", relative=2**-9.9)
    for t in ("bf16", "bf16x2"):
        forms += approximate(f"tanh.approx.{t} >{t}, <{t}", absolute=2**-8)
        forms += approximate(f"ex2.approx.ftz.{t} >{t}, <{t}", relative=2**-7)
    return forms


def convert_integers() -> list[Form]:
    types = [(sign, n) for sign in "us" for n in (8, *WIDTHS)]
    forms = []
    for sign, n in types:
        name, register = f"{sign}{n}", f"b{max(n, 16)}"
        for to_sign, to_n in types:
            fits = to_n >= n if to_sign == sign else to_sign == "s" and to_n > n
            sat = "" if fits else "(,.sat)"
            forms += exact(f"cvt{sat}.{to_sign}{to_n}.{name} >b{max(to_n, 16)}, <{register}")
        for t in ("f16", "f32", "f64") + (("bf16",) if n > 8 else ()):
            forms += exact(
                f"cvt{ROUNDING}.{t}.{name} >{t}, <{register}",
                f"cvt{TO_INTEGER}.{name}.{t} >{register}, <{t}",
            )
    return forms + exact(
        # A register may be wider than the type that cvt names.
        "cvt.(u8,s8,u16,s16,u32,s32).(u8,s8,u16,s16,s32) >b64, <b64",
        "cvt.(u8,s8,u16,s16,u32,s32).(s8,u16,s16) >b32, <b32",
        "cvt.rzi.(u8,s8,u16,s16).f32 >b32, <f32",
        "cvt.rn.f32.(u8,s8,s16) >f32, <b32",
        "cvt(.rmi,.rpi).ftz(,.sat).s32.f32 >b32, <f32",
        "cvt.rn.sat.f32.s32 >f32, <b32",
        "cvt.pack.sat.(u16,s16).s32 >b32, <b32, <b32",
        "cvt.pack.sat.(u,s)(2,4,8).s32.b32 >b32, <b32, <b32, <b32",
    )


def convert_floats() -> list[Form]:
    return exact(
        f"cvt{ROUNDING}(,.ftz)(,.sat).f32.f64 >f32, <f64",
        f"cvt{ROUNDING}(,.ftz)(,.sat).f16.f32 >f16, <f32",
        f"cvt{ROUNDING}(,.ftz).bf16.f32 >bf16, <f32",
        f"cvt{ROUNDING}.f16.f64 >f16, <f64",
        f"cvt{ROUNDING}.bf16.f64 >bf16, <f64",
        f"cvt{ROUNDING}.bf16.f16 >bf16, <f16",
        f"cvt{ROUNDING}.f16.bf16 >f16, <bf16",
        "cvt(,.ftz)(,.sat).f64.f32 >f64, <f32",
        "cvt(,.ftz)(,.sat).f32.f16 >f32, <f16",
        "cvt(,.ftz).f32.bf16 >f32, <bf16",
        "cvt.f64.f16 >f64, <f16",
        "cvt.f64.bf16 >f64, <bf16",
        "cvt(,.rni,.rzi,.rmi,.rpi)(,.ftz)(,.sat).f32.f32 >f32, <f32",
        "cvt(,.rni,.rzi,.rmi,.rpi)(,.sat).f64.f64 >f64, <f64",
        "cvt(,.rni,.rzi,.rmi,.rpi)(,.sat).f16.f16 >f16, <f16",
        f"cvt{TO_INTEGER}.bf16.bf16 >bf16, <bf16",
        "cvt(.rn,.rz)(.relu,.satfinite,.relu.satfinite).(f16,bf16).f32 >b16, <f32",
        "cvt(.rn,.rz)(,.relu)(,.satfinite).(f16x2,bf16x2).f32 >b32, <f32, <f32",
        "cvt(.rna,.rn,.rz,.rna.satfinite,.rn.relu,.rz.relu).tf32.f32 >f32, <f32",
        "cvt.rn.satfinite(,.relu).(e4m3x2,e5m2x2).f32 >b16, <f32, <f32",
        "cvt.rn.satfinite(,.relu).(e4m3x2,e5m2x2).f16x2 >b16, <f16x2",
        "cvt.rn(,.relu).f16x2.(e4m3x2,e5m2x2) >f16x2, <b16",
    )


def collective() -> list[Form]:
    forms = exact(
        "shfl.sync.(up,down,bfly,idx).b32 >b32(,|>pred), <b32, <count, <segment, -1",
        "shfl.sync.bfly.b32 >b32, <b32, 5, 31, %own_half",
        "@%is_odd shfl.sync.bfly.b32 >b32, <b32, 6, 31, 0xaaaaaaaa",
        "activemask.b32 >b32",
    )
    for guard, members in (("", "-1"), ("", "%own_half"), ("@%is_odd ", "0xaaaaaaaa")):
        forms += exact(
            f"{guard}vote.sync.(all,any,uni).pred >pred, (,!)<rare, {members}",
            f"{guard}vote.sync.ballot.b32 >b32, (,!)<pred, {members}",
            f"{guard}match.any.sync.b32 >b32, <few32, {members}",
            f"{guard}match.any.sync.b64 >b32, <few64, {members}",
            f"selp.b32 %scratch, 1, 0, <rare; "
            f"{guard}match.all.sync.b32 >b32(,|>pred), %scratch, {members}",
            f"{guard}redux.sync.(add,min,max).(u32,s32) >b32, <b32, {members}",
            f"{guard}redux.sync.(and,or,xor).b32 >b32, <b32, {members}",
            f"{guard}elect.sync (>b32,_)|>pred, {members}",
        )
    return forms
