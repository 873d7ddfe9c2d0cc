; RUN: llc -mtriple=amdgcn -mcpu=tahiti < "%s" | FileCheck --check-prefixes=GCN,SI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,VI --enable-var-scope "%s"

; A constant is folded into the addition. 4.0 is one of the inline constants. 10.0 is not, and its
; bits are written out in the precision that the addition uses.

; GCN-LABEL: {{^}}plus_four:
; GCN:       {{buffer|flat}}_load_ushort [[BASE:v[0-9]+]], v[2:3]
; SI:        v_cvt_f32_f16_e32 [[BASE32:v[0-9]+]], [[BASE]]
; SI-NEXT:   v_add_f32_e32 [[TOTAL32:v[0-9]+]], 4.0, [[BASE32]]
; SI-NEXT:   v_cvt_f16_f32_e32 [[TOTAL:v[0-9]+]], [[TOTAL32]]
; VI:        v_add_f16_e32 [[TOTAL:v[0-9]+]], 4.0, [[BASE]]
; SI-NEXT:   buffer_store_short [[TOTAL]], v[0:1]
; VI-NEXT:   flat_store_short v[0:1], [[TOTAL]]
define void @plus_four(half addrspace(1)* %total_at, half addrspace(1)* %base_at) {
  %base = load half, half addrspace(1)* %base_at
  %total = fadd half %base, 4.0
  store half %total, half addrspace(1)* %total_at
  ret void
}

; GCN-LABEL: {{^}}plus_ten:
; GCN:       {{buffer|flat}}_load_ushort [[BASE:v[0-9]+]], v[2:3]
; SI:        v_cvt_f32_f16_e32 [[BASE32:v[0-9]+]], [[BASE]]
; SI-NEXT:   v_add_f32_e32 [[TOTAL32:v[0-9]+]], 0x41200000, [[BASE32]]
; SI-NEXT:   v_cvt_f16_f32_e32 [[TOTAL:v[0-9]+]], [[TOTAL32]]
; VI:        v_add_f16_e32 [[TOTAL:v[0-9]+]], 0x4900, [[BASE]]
; SI-NEXT:   buffer_store_short [[TOTAL]], v[0:1]
; VI-NEXT:   flat_store_short v[0:1], [[TOTAL]]
define void @plus_ten(half addrspace(1)* %total_at, half addrspace(1)* %base_at) {
  %base = load half, half addrspace(1)* %base_at
  %total = fadd half %base, 10.0
  store half %total, half addrspace(1)* %total_at
  ret void
}
