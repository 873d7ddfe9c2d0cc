; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,GFX8-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx810 < "%s" | FileCheck --check-prefixes=GCN,GFX8-16BANK --enable-var-scope "%s"

; Each step of interpolating a half, alone. With 32 LDS banks the first step reads both of its
; parameters itself. With 16 banks, P0 has to be moved to a register first.

; GCN-LABEL:        {{^}}first_step:
; GCN:              s_mov_b32 m0, s0
; GFX9-32BANK-NOT:  v_interp_mov
; GFX9-32BANK:      v_interp_p1ll_f16 v0, v0, attr5.x{{$}}
; GFX8-32BANK-NOT:  v_interp_mov
; GFX8-32BANK:      v_interp_p1ll_f16 v0, v0, attr5.x{{$}}
; GFX8-16BANK-NEXT: v_interp_mov_f32_e32 [[P0:v[0-9]+]], p0, attr5.x{{$}}
; GFX8-16BANK:      v_interp_p1lv_f16 v0, v0, attr5.x, [[P0]]{{$}}
; GCN-NOT:          v_interp
define amdgpu_ps float @first_step(float %weight, i32 inreg %primitive) {
  %partial = call float @llvm.amdgcn.interp.p1.f16(float %weight, i32 0, i32 5, i1 false, i32 %primitive)
  ret float %partial
}

; The second step reads one parameter, so the number of banks makes no difference to it.
; GCN-LABEL:   {{^}}second_step:
; GCN:         s_mov_b32 m0, s0
; GCN-NOT:     v_interp
; GFX9-32BANK: v_interp_p2_legacy_f16 v0, v1, attr5.x, v0{{$}}
; GFX8-32BANK: v_interp_p2_f16 v0, v1, attr5.x, v0{{$}}
; GFX8-16BANK: v_interp_p2_f16 v0, v1, attr5.x, v0{{$}}
define amdgpu_ps half @second_step(float %partial, float %weight, i32 inreg %primitive) {
  %red = call half @llvm.amdgcn.interp.p2.f16(float %partial, float %weight, i32 0, i32 5, i1 false, i32 %primitive)
  ret half %red
}

declare float @llvm.amdgcn.interp.p1.f16(float, i32, i32, i1, i32)
declare half @llvm.amdgcn.interp.p2.f16(float, float, i32, i32, i1, i32)
