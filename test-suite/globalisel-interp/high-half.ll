; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,GFX8-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx810 < "%s" | FileCheck --check-prefixes=GCN,GFX8-16BANK --enable-var-scope "%s"

; An attribute channel holds two halves. Asking for the upper one puts "high" on both steps, but not
; on the 32-bit move of P0. The attribute and channel are the last that exist.

; GCN-LABEL:        {{^}}upper_half:
; GFX9-32BANK:      v_interp_p1ll_f16 [[PARTIAL:v[0-9]+]], v0, attr31.w high{{$}}
; GFX9-32BANK-NEXT: v_interp_p2_legacy_f16
; GFX8-32BANK:      v_interp_p1ll_f16 [[PARTIAL:v[0-9]+]], v0, attr31.w high{{$}}
; GFX8-32BANK-NEXT: v_interp_p2_f16
; GFX8-16BANK:      v_interp_mov_f32_e32 [[P0:v[0-9]+]], p0, attr31.w{{$}}
; GFX8-16BANK:      v_interp_p1lv_f16 [[PARTIAL:v[0-9]+]], v0, attr31.w, [[P0]] high{{$}}
; GFX8-16BANK-NEXT: v_interp_p2_f16
; GCN-SAME:         v0, v1, attr31.w, [[PARTIAL]] high{{$}}
define amdgpu_ps half @upper_half(float %across, float %down, i32 inreg %primitive) {
  %partial = call float @llvm.amdgcn.interp.p1.f16(float %across, i32 3, i32 31, i1 true, i32 %primitive)
  %alpha = call half @llvm.amdgcn.interp.p2.f16(float %partial, float %down, i32 3, i32 31, i1 true, i32 %primitive)
  ret half %alpha
}

declare float @llvm.amdgcn.interp.p1.f16(float, i32, i32, i1, i32)
declare half @llvm.amdgcn.interp.p2.f16(float, float, i32, i32, i1, i32)
