; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefix=GFX9-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefix=GFX8-32BANK --enable-var-scope "%s"
; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx810 < "%s" | FileCheck --check-prefix=GFX8-16BANK --enable-var-scope "%s"

; A whole interpolation: the second step takes the other weight and the first step's result. GFX9
; gives the GFX8 form of the second step the name "legacy", so here all three processors differ.

; GFX9-32BANK-LABEL: {{^}}shade:
; GFX9-32BANK:       v_interp_p1ll_f16 [[PARTIAL:v[0-9]+]], v0, attr4.z{{$}}
; GFX9-32BANK-NEXT:  v_interp_p2_legacy_f16 v0, v1, attr4.z, [[PARTIAL]]{{$}}

; GFX8-32BANK-LABEL: {{^}}shade:
; GFX8-32BANK:       v_interp_p1ll_f16 [[PARTIAL:v[0-9]+]], v0, attr4.z{{$}}
; GFX8-32BANK-NEXT:  v_interp_p2_f16 v0, v1, attr4.z, [[PARTIAL]]{{$}}

; GFX8-16BANK-LABEL: {{^}}shade:
; GFX8-16BANK:       v_interp_mov_f32_e32 [[P0:v[0-9]+]], p0, attr4.z{{$}}
; GFX8-16BANK:       v_interp_p1lv_f16 [[PARTIAL:v[0-9]+]], v0, attr4.z, [[P0]]{{$}}
; GFX8-16BANK-NEXT:  v_interp_p2_f16 v0, v1, attr4.z, [[PARTIAL]]{{$}}
define amdgpu_ps half @shade(float %across, float %down, i32 inreg %primitive) {
  %partial = call float @llvm.amdgcn.interp.p1.f16(float %across, i32 2, i32 4, i1 false, i32 %primitive)
  %blue = call half @llvm.amdgcn.interp.p2.f16(float %partial, float %down, i32 2, i32 4, i1 false, i32 %primitive)
  ret half %blue
}

declare float @llvm.amdgcn.interp.p1.f16(float, i32, i32, i1, i32)
declare half @llvm.amdgcn.interp.p2.f16(float, float, i32, i32, i1, i32)
