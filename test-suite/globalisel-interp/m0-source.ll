; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,GFX8-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx810 < "%s" | FileCheck --check-prefixes=GCN,GFX8-16BANK --enable-var-scope "%s"

; Interpolation finds its primitive through m0, which has to be set first, wherever the value comes
; from.

; GCN-LABEL:   {{^}}constant_primitive:
; GCN:         s_mov_b32 m0, 48{{$}}
; GFX9-32BANK: v_interp_p2_legacy_f16 v0, v1, attr7.x, v0{{$}}
; GFX8-32BANK: v_interp_p2_f16 v0, v1, attr7.x, v0{{$}}
; GFX8-16BANK: v_interp_p2_f16 v0, v1, attr7.x, v0{{$}}
define amdgpu_ps half @constant_primitive(float %partial, float %down) {
  %red = call half @llvm.amdgcn.interp.p2.f16(float %partial, float %down, i32 0, i32 7, i1 false, i32 48)
  ret half %red
}

; m0 is scalar, so a value in a vector register is taken from the first lane. Newer versions of llc
; pass it through another scalar register.
; GCN-LABEL:   {{^}}primitive_in_vgpr:
; GCN:         v_readfirstlane_b32 {{m0, v1|s0, v1[[:space:]]+s_mov_b32 m0, s0}}{{$}}
; GFX9-32BANK: v_interp_p1ll_f16 v0, v0, attr7.x{{$}}
; GFX8-32BANK: v_interp_p1ll_f16 v0, v0, attr7.x{{$}}
; GFX8-16BANK: v_interp_mov_f32_e32 [[P0:v[0-9]+]], p0, attr7.x{{$}}
; GFX8-16BANK: v_interp_p1lv_f16 v0, v0, attr7.x, [[P0]]{{$}}
define amdgpu_ps float @primitive_in_vgpr(float %weight, i32 %primitive) {
  %partial = call float @llvm.amdgcn.interp.p1.f16(float %weight, i32 0, i32 7, i1 false, i32 %primitive)
  ret float %partial
}

declare float @llvm.amdgcn.interp.p1.f16(float, i32, i32, i1, i32)
declare half @llvm.amdgcn.interp.p2.f16(float, float, i32, i32, i1, i32)
