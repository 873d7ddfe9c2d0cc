; RUN: llc -mtriple=amdgcn -mcpu=hawaii < "%s" | FileCheck --check-prefixes=GCN,CIVI,CI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=tonga < "%s" | FileCheck --check-prefixes=GCN,CIVI,VI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9 --enable-var-scope "%s"

; Each half is shifted right by its own amount, keeping its sign. CI has to extend both signs to 32
; bits first.

; GCN-LABEL: {{^}}signed_right_by_lane:
; CI-DAG:    v_ashrrev_i32_e32 [[HIGH_IN:v[0-9]+]], 16, v0
; CI-DAG:    v_bfe_i32 [[LOW_IN:v[0-9]+]], v0, 0, 16
; CI-DAG:    v_lshrrev_b32_e32 [[HIGH_BY:v[0-9]+]], 16, v1
; CI-DAG:    v_ashrrev_i32_e32 [[HIGH_OUT:v[0-9]+]], [[HIGH_BY]], [[HIGH_IN]]
; CI-DAG:    v_ashrrev_i32_e32 [[LOW_OUT:v[0-9]+]], v1, [[LOW_IN]]
; CI-DAG:    v_lshlrev_b32_e32 [[HIGH:v[0-9]+]], 16, [[HIGH_OUT]]
; CI-DAG:    v_and_b32_e32 [[LOW:v[0-9]+]], 0xffff, [[LOW_OUT]]
; VI-DAG:    v_ashrrev_i16_sdwa [[HIGH:v[0-9]+]], v1, v0 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_1
; VI-DAG:    v_ashrrev_i16_e32 [[LOW:v[0-9]+]], v1, v0
; CIVI-NEXT: v_or_b32_e32 v0, [[LOW]], [[HIGH]]
; GFX9:      v_pk_ashrrev_i16 v0, v1, v0{{$}}
; GCN-NEXT:  ; return to shader
define amdgpu_ps float @signed_right_by_lane(i32 %bits, i32 %amount_bits) {
  %pair = bitcast i32 %bits to <2 x i16>
  %amounts = bitcast i32 %amount_bits to <2 x i16>
  %shifted = ashr <2 x i16> %pair, %amounts
  %result = bitcast <2 x i16> %shifted to float
  ret float %result
}
