; RUN: llc -mtriple=amdgcn -mcpu=hawaii < "%s" | FileCheck --check-prefixes=GCN,CIVI,CI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=tonga < "%s" | FileCheck --check-prefixes=GCN,CIVI,VI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9 --enable-var-scope "%s"

; The halves shift by different constants. On GFX9 the pair of amounts is not an inline constant, so
; it goes through a scalar register.

; GCN-LABEL: {{^}}left_by_two_and_five:
; CIVI-DAG:  v_lshlrev_b32_e32 [[BY_FIVE:v[0-9]+]], 5, v0
; CIVI-DAG:  v_and_b32_e32 [[HIGH:v[0-9]+]], 0xffe00000, [[BY_FIVE]]
; CI-DAG:    v_lshlrev_b32_e32 [[BY_TWO:v[0-9]+]], 2, v0
; CI-DAG:    v_and_b32_e32 [[LOW:v[0-9]+]], 0xfffc, [[BY_TWO]]
; VI-DAG:    v_lshlrev_b16_e32 [[LOW:v[0-9]+]], 2, v0
; CIVI-NEXT: v_or_b32_e32 v0, [[LOW]], [[HIGH]]
; GFX9:      s_mov_b32 [[AMOUNTS:s[0-9]+]], [[#%#x,mul(5,65536)+2]]
; GFX9-NEXT: v_pk_lshlrev_b16 v0, [[AMOUNTS]], v0{{$}}
; GCN-NEXT:  ; return to shader
define amdgpu_ps float @left_by_two_and_five(i32 %bits) {
  %pair = bitcast i32 %bits to <2 x i16>
  %shifted = shl <2 x i16> %pair, <i16 2, i16 5>
  %result = bitcast <2 x i16> %shifted to float
  ret float %result
}
