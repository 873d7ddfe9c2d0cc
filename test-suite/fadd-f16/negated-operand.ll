; RUN: llc -mtriple=amdgcn -mcpu=tahiti < "%s" | FileCheck --check-prefixes=GCN,SI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,VI --enable-var-scope "%s"

; Adding a negated value is a subtraction. No instruction is spent on the sign bit.

; GCN-LABEL: {{^}}retreat:
; GCN-DAG:   {{buffer|flat}}_load_ushort [[BASE:v[0-9]+]], v[2:3]
; GCN-DAG:   {{buffer|flat}}_load_ushort [[STEP:v[0-9]+]], v[4:5]
; GCN-NOT:   v_xor_b32
; SI-DAG:    v_cvt_f32_f16_e32 [[BASE32:v[0-9]+]], [[BASE]]
; SI-DAG:    v_cvt_f32_f16_e32 [[STEP32:v[0-9]+]], [[STEP]]
; SI-NEXT:   v_sub_f32_e32 [[TOTAL32:v[0-9]+]], [[BASE32]], [[STEP32]]
; SI-NEXT:   v_cvt_f16_f32_e32 [[TOTAL:v[0-9]+]], [[TOTAL32]]
; VI:        v_sub_f16_e32 [[TOTAL:v[0-9]+]], [[BASE]], [[STEP]]
; SI-NEXT:   buffer_store_short [[TOTAL]], v[0:1]
; VI-NEXT:   flat_store_short v[0:1], [[TOTAL]]
define void @retreat(half addrspace(1)* %total_at, half addrspace(1)* %base_at, half addrspace(1)* %step_at) {
  %base = load half, half addrspace(1)* %base_at
  %step = load half, half addrspace(1)* %step_at
  %backward = fneg half %step
  %total = fadd half %base, %backward
  store half %total, half addrspace(1)* %total_at
  ret void
}
