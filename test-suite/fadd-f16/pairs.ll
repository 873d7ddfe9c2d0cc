; RUN: llc -mtriple=amdgcn -mcpu=tahiti < "%s" | FileCheck --check-prefixes=GCN,SI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,VI --enable-var-scope "%s"

; Neither processor has a packed addition, so a pair of halves takes two. SI takes the register
; apart and puts it together again; VI adds the high halves in place with SDWA.

; GCN-LABEL: {{^}}advance_pair:
; GCN-DAG:   {{buffer|flat}}_load_dword [[BASE:v[0-9]+]], v[2:3]
; GCN-DAG:   {{buffer|flat}}_load_dword [[STEP:v[0-9]+]], v[4:5]

; SI-DAG:    v_cvt_f32_f16_e32 [[BASE_LOW32:v[0-9]+]], [[BASE]]
; SI-DAG:    v_cvt_f32_f16_e32 [[STEP_LOW32:v[0-9]+]], [[STEP]]
; SI-DAG:    v_add_f32_e32 [[LOW32:v[0-9]+]], [[BASE_LOW32]], [[STEP_LOW32]]
; SI-DAG:    v_cvt_f16_f32_e32 [[LOW:v[0-9]+]], [[LOW32]]

; SI-DAG:    v_lshrrev_b32_e32 [[BASE_HIGH:v[0-9]+]], 16, [[BASE]]
; SI-DAG:    v_lshrrev_b32_e32 [[STEP_HIGH:v[0-9]+]], 16, [[STEP]]
; SI-DAG:    v_cvt_f32_f16_e32 [[BASE_HIGH32:v[0-9]+]], [[BASE_HIGH]]
; SI-DAG:    v_cvt_f32_f16_e32 [[STEP_HIGH32:v[0-9]+]], [[STEP_HIGH]]
; SI-DAG:    v_add_f32_e32 [[HIGH32:v[0-9]+]], [[BASE_HIGH32]], [[STEP_HIGH32]]
; SI-DAG:    v_cvt_f16_f32_e32 [[HIGH16:v[0-9]+]], [[HIGH32]]
; SI-DAG:    v_lshlrev_b32_e32 [[HIGH:v[0-9]+]], 16, [[HIGH16]]

; VI-DAG:    v_add_f16_e32 [[LOW:v[0-9]+]], [[BASE]], [[STEP]]
; VI-DAG:    v_add_f16_sdwa [[HIGH:v[0-9]+]], [[BASE]], [[STEP]] dst_sel:WORD_1 {{.*}} src0_sel:WORD_1 src1_sel:WORD_1

; GCN-NEXT:  v_or_b32_e32 [[TOTAL:v[0-9]+]], [[LOW]], [[HIGH]]
; SI-NEXT:   buffer_store_dword [[TOTAL]], v[0:1]
; VI-NEXT:   flat_store_dword v[0:1], [[TOTAL]]
define void @advance_pair(<2 x half> addrspace(1)* %total_at, <2 x half> addrspace(1)* %base_at, <2 x half> addrspace(1)* %step_at) {
  %base = load <2 x half>, <2 x half> addrspace(1)* %base_at
  %step = load <2 x half>, <2 x half> addrspace(1)* %step_at
  %total = fadd <2 x half> %base, %step
  store <2 x half> %total, <2 x half> addrspace(1)* %total_at
  ret void
}
