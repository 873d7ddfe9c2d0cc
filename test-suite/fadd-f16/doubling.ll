; RUN: llc -mtriple=amdgcn -mcpu=tahiti < "%s" | FileCheck --check-prefixes=GCN,SI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,VI --enable-var-scope "%s"

; A value added to itself is loaded once and, on SI, widened once.

; GCN-LABEL: {{^}}twice:
; GCN:       {{buffer|flat}}_load_ushort [[BASE:v[0-9]+]], v[2:3]
; GCN-NOT:   _load_
; SI:        v_cvt_f32_f16_e32 [[BASE32:v[0-9]+]], [[BASE]]
; SI-NEXT:   v_add_f32_e32 [[TOTAL32:v[0-9]+]], [[BASE32]], [[BASE32]]
; SI-NEXT:   v_cvt_f16_f32_e32 [[TOTAL:v[0-9]+]], [[TOTAL32]]
; VI:        v_add_f16_e32 [[TOTAL:v[0-9]+]], [[BASE]], [[BASE]]
; SI-NEXT:   buffer_store_short [[TOTAL]], v[0:1]
; VI-NEXT:   flat_store_short v[0:1], [[TOTAL]]
define void @twice(half addrspace(1)* %total_at, half addrspace(1)* %base_at) {
  %base = load half, half addrspace(1)* %base_at
  %total = fadd half %base, %base
  store half %total, half addrspace(1)* %total_at
  ret void
}
