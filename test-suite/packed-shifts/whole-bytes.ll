; RUN: llc -mtriple=amdgcn -mcpu=hawaii < "%s" | FileCheck --check-prefixes=GCN,CI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=tonga < "%s" | FileCheck --check-prefixes=GCN,VI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9 --enable-var-scope "%s"

; A shift by 8 only picks bytes. VI selects the low half's byte with SDWA and needs no shift for it.

; GCN-LABEL: {{^}}upper_bytes:
; CI:        v_lshrrev_b32_e32 [[WHOLE:v[0-9]+]], 8, v0
; CI-NEXT:   v_and_b32_e32 v0, 0xff00ff, [[WHOLE]]
; VI:        v_lshrrev_b32_e32 [[TOP_BYTE:v[0-9]+]], 24, v0
; VI-NEXT:   v_lshlrev_b32_e32 [[HIGH:v[0-9]+]], 16, [[TOP_BYTE]]
; VI-NEXT:   v_or_b32_sdwa v0, v0, [[HIGH]]
; VI-SAME:   src0_sel:BYTE_1 src1_sel:DWORD
; GFX9:      v_pk_lshrrev_b16 v0, 8, v0 op_sel_hi:[0,1]
; GCN-NEXT:  ; return to shader
define amdgpu_ps float @upper_bytes(i32 %bits) {
  %pair = bitcast i32 %bits to <2 x i16>
  %shifted = lshr <2 x i16> %pair, <i16 8, i16 8>
  %result = bitcast <2 x i16> %shifted to float
  ret float %result
}
