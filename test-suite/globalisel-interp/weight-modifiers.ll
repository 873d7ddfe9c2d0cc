; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,GFX8-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx810 < "%s" | FileCheck --check-prefixes=GCN,GFX8-16BANK --enable-var-scope "%s"

; Negating the first step's weight, or taking its magnitude, is free with 32 LDS banks: it becomes a
; source modifier. With 16 banks the sign bit is changed by an instruction of its own.

; GCN-LABEL:   {{^}}negated_weight:
; GFX9-32BANK: v_interp_p1ll_f16 v0, -v0, attr2.y{{$}}
; GFX8-32BANK: v_interp_p1ll_f16 v0, -v0, attr2.y{{$}}
; GFX8-16BANK: v_xor_b32_e32 [[WEIGHT:v[0-9]+]], 0x80000000, v0
; GFX8-16BANK: v_interp_p1lv_f16 v0, [[WEIGHT]], attr2.y, v{{[0-9]+$}}
define amdgpu_ps float @negated_weight(float %weight, i32 inreg %primitive) {
  %negated = fneg float %weight
  %partial = call float @llvm.amdgcn.interp.p1.f16(float %negated, i32 1, i32 2, i1 false, i32 %primitive)
  ret float %partial
}

; GCN-LABEL:   {{^}}weight_magnitude:
; GFX9-32BANK: v_interp_p1ll_f16 v0, |v0|, attr2.y{{$}}
; GFX8-32BANK: v_interp_p1ll_f16 v0, |v0|, attr2.y{{$}}
; GFX8-16BANK: v_and_b32_e32 [[WEIGHT:v[0-9]+]], 0x7fffffff, v0
; GFX8-16BANK: v_interp_p1lv_f16 v0, [[WEIGHT]], attr2.y, v{{[0-9]+$}}
define amdgpu_ps float @weight_magnitude(float %weight, i32 inreg %primitive) {
  %magnitude = call float @llvm.fabs.f32(float %weight)
  %partial = call float @llvm.amdgcn.interp.p1.f16(float %magnitude, i32 1, i32 2, i1 false, i32 %primitive)
  ret float %partial
}

; The second step takes a modifier on every processor.
; GCN-LABEL:   {{^}}negated_second_weight:
; GCN-NOT:     v_xor_b32
; GFX9-32BANK: v_interp_p2_legacy_f16 v0, -v1, attr2.y, v0{{$}}
; GFX8-32BANK: v_interp_p2_f16 v0, -v1, attr2.y, v0{{$}}
; GFX8-16BANK: v_interp_p2_f16 v0, -v1, attr2.y, v0{{$}}
define amdgpu_ps half @negated_second_weight(float %partial, float %weight, i32 inreg %primitive) {
  %negated = fneg float %weight
  %green = call half @llvm.amdgcn.interp.p2.f16(float %partial, float %negated, i32 1, i32 2, i1 false, i32 %primitive)
  ret half %green
}

declare float @llvm.amdgcn.interp.p1.f16(float, i32, i32, i1, i32)
declare half @llvm.amdgcn.interp.p2.f16(float, float, i32, i32, i1, i32)
declare float @llvm.fabs.f32(float)
