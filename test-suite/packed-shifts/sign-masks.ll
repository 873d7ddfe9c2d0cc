; RUN: llc -mtriple=amdgcn -mcpu=hawaii < "%s" | FileCheck --check-prefixes=GCN,CIVI,CI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=tonga < "%s" | FileCheck --check-prefixes=GCN,CIVI,VI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,GFX9 --enable-var-scope "%s"

; An arithmetic shift by 15 fills each half with its sign. SDWA takes no constant on VI, so one goes
; in a register.

; GCN-LABEL: {{^}}sign_masks:
; CI-DAG:    v_ashrrev_i32_e32 [[HIGH_SIGN:v[0-9]+]], 31, v0
; CI-DAG:    v_lshlrev_b32_e32 [[HIGH:v[0-9]+]], 16, [[HIGH_SIGN]]
; CI-DAG:    v_bfe_i32 [[LOW_IN:v[0-9]+]], v0, 0, 16
; CI-DAG:    v_bfe_u32 [[LOW:v[0-9]+]], [[LOW_IN]], 15, 16
; VI-DAG:    v_mov_b32_e32 [[FIFTEEN:v[0-9]+]], 15{{$}}
; VI-DAG:    v_ashrrev_i16_sdwa [[HIGH:v[0-9]+]], [[FIFTEEN]], v0 dst_sel:WORD_1 {{.*}} src1_sel:WORD_1
; VI-DAG:    v_ashrrev_i16_e32 [[LOW:v[0-9]+]], 15, v0
; CIVI-NEXT: v_or_b32_e32 v0, [[LOW]], [[HIGH]]
; GFX9:      v_pk_ashrrev_i16 v0, 15, v0 op_sel_hi:[0,1]
; GCN-NEXT:  ; return to shader
define amdgpu_ps float @sign_masks(i32 %bits) {
  %pair = bitcast i32 %bits to <2 x i16>
  %shifted = ashr <2 x i16> %pair, <i16 15, i16 15>
  %result = bitcast <2 x i16> %shifted to float
  ret float %result
}
