; RUN: llc -mtriple=amdgcn -mcpu=hawaii < "%s" | FileCheck --check-prefixes=GCN,CIVI,CI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=tonga < "%s" | FileCheck --check-prefixes=GCN,CIVI,VI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9 --enable-var-scope "%s"

; When both halves shift by one constant, a 32-bit shift and a mask do the job. GFX9 uses op_sel_hi
; to give the one inline constant to both halves.

; GCN-LABEL: {{^}}times_eight:
; CIVI:      v_lshlrev_b32_e32 [[WHOLE:v[0-9]+]], 3, v0
; CI-NEXT:   v_and_b32_e32 v0, 0xfff8fff8, [[WHOLE]]
; VI-NEXT:   v_and_b32_e32 [[HIGH:v[0-9]+]], 0xfff80000, [[WHOLE]]
; VI-NEXT:   v_lshlrev_b16_e32 [[LOW:v[0-9]+]], 3, v0
; VI-NEXT:   v_or_b32_e32 v0, [[LOW]], [[HIGH]]
; GFX9:      v_pk_lshlrev_b16 v0, 3, v0 op_sel_hi:[0,1]
; GCN-NEXT:  ; return to shader
define amdgpu_ps float @times_eight(i32 %bits) {
  %pair = bitcast i32 %bits to <2 x i16>
  %shifted = shl <2 x i16> %pair, <i16 3, i16 3>
  %result = bitcast <2 x i16> %shifted to float
  ret float %result
}

; GCN-LABEL: {{^}}over_eight:
; CIVI:      v_lshrrev_b32_e32 [[WHOLE:v[0-9]+]], 3, v0
; CI-NEXT:   v_and_b32_e32 v0, 0x1fff1fff, [[WHOLE]]
; VI-NEXT:   v_and_b32_e32 [[HIGH:v[0-9]+]], 0x1fff0000, [[WHOLE]]
; VI-NEXT:   v_lshrrev_b16_e32 [[LOW:v[0-9]+]], 3, v0
; VI-NEXT:   v_or_b32_e32 v0, [[LOW]], [[HIGH]]
; GFX9:      v_pk_lshrrev_b16 v0, 3, v0 op_sel_hi:[0,1]
; GCN-NEXT:  ; return to shader
define amdgpu_ps float @over_eight(i32 %bits) {
  %pair = bitcast i32 %bits to <2 x i16>
  %shifted = lshr <2 x i16> %pair, <i16 3, i16 3>
  %result = bitcast <2 x i16> %shifted to float
  ret float %result
}
