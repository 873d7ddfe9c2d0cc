; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9-32BANK \
; RUN:   --implicit-check-not=s_setreg --implicit-check-not=m0 "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,GFX8-32BANK \
; RUN:   --implicit-check-not=s_setreg --implicit-check-not=m0 "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx810 < "%s" | FileCheck --check-prefixes=GCN,GFX8-16BANK \
; RUN:   --implicit-check-not=s_setreg --implicit-check-not=m0 "%s"

; Several steps share their set-up: m0 is written once, and so is the rounding mode, which f16
; interpolation needs to be toward zero.

; GCN-LABEL:        {{^}}red_minus_green:
; GCN:              s_mov_b32 m0, s0
; GFX8-16BANK-NEXT: v_interp_mov_f32_e32 [[RED_P0:v[0-9]+]], p0, attr1.x
; GFX8-16BANK-NEXT: v_interp_mov_f32_e32 [[GREEN_P0:v[0-9]+]], p0, attr1.y
; GCN-NEXT:         s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 3
; GFX9-32BANK-NEXT: v_interp_p1ll_f16 [[RED:v[0-9]+]], v0, attr1.x
; GFX9-32BANK-NEXT: v_interp_p1ll_f16 [[GREEN:v[0-9]+]], v0, attr1.y
; GFX8-32BANK-NEXT: v_interp_p1ll_f16 [[RED:v[0-9]+]], v0, attr1.x
; GFX8-32BANK-NEXT: v_interp_p1ll_f16 [[GREEN:v[0-9]+]], v0, attr1.y
; GFX8-16BANK-NEXT: v_interp_p1lv_f16 [[RED:v[0-9]+]], v0, attr1.x, [[RED_P0]]
; GFX8-16BANK-NEXT: v_interp_p1lv_f16 [[GREEN:v[0-9]+]], v0, attr1.y, [[GREEN_P0]]
; GCN-NEXT:         v_sub_f32_e32 [[CONTRAST:v[0-9]+]], [[RED]], [[GREEN]]
; GFX9-32BANK-NEXT: v_interp_p2_legacy_f16 v0, v1, attr1.x, [[CONTRAST]]
; GFX8-32BANK-NEXT: v_interp_p2_f16 v0, v1, attr1.x, [[CONTRAST]]
; GFX8-16BANK-NEXT: v_interp_p2_f16 v0, v1, attr1.x, [[CONTRAST]]
define amdgpu_ps half @red_minus_green(float %weight, float %down, i32 inreg %primitive) {
  %red = call float @llvm.amdgcn.interp.p1.f16(float %weight, i32 0, i32 1, i1 false, i32 %primitive)
  %green = call float @llvm.amdgcn.interp.p1.f16(float %weight, i32 1, i32 1, i1 false, i32 %primitive)
  %contrast = fsub float %red, %green
  %shade = call half @llvm.amdgcn.interp.p2.f16(float %contrast, float %down, i32 0, i32 1, i1 false, i32 %primitive)
  ret half %shade
}

declare float @llvm.amdgcn.interp.p1.f16(float, i32, i32, i1, i32)
declare half @llvm.amdgcn.interp.p2.f16(float, float, i32, i32, i1, i32)
