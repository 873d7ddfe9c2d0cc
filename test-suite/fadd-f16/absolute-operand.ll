; RUN: llc -mtriple=amdgcn -mcpu=tahiti < "%s" | FileCheck --check-prefixes=GCN,SI --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=fiji < "%s" | FileCheck --check-prefixes=GCN,VI --enable-var-scope "%s"

; Taking a magnitude becomes a source modifier, which needs the 64-bit encoding: on the conversion
; for SI, and on the addition itself for VI.

; GCN-LABEL: {{^}}add_distance:
; GCN-DAG:   {{buffer|flat}}_load_ushort [[BASE:v[0-9]+]], v[2:3]
; GCN-DAG:   {{buffer|flat}}_load_ushort [[STEP:v[0-9]+]], v[4:5]
; GCN-NOT:   v_and_b32
; SI-DAG:    v_cvt_f32_f16_e32 [[BASE32:v[0-9]+]], [[BASE]]
; SI-DAG:    v_cvt_f32_f16_e64 [[DISTANCE32:v[0-9]+]], |[[STEP]]|
; SI-NEXT:   v_add_f32_e32 [[TOTAL32:v[0-9]+]], [[BASE32]], [[DISTANCE32]]
; SI-NEXT:   v_cvt_f16_f32_e32 [[TOTAL:v[0-9]+]], [[TOTAL32]]
; VI:        v_add_f16_e64 [[TOTAL:v[0-9]+]], [[BASE]], |[[STEP]]|
; SI-NEXT:   buffer_store_short [[TOTAL]], v[0:1]
; VI-NEXT:   flat_store_short v[0:1], [[TOTAL]]
define void @add_distance(half addrspace(1)* %total_at, half addrspace(1)* %base_at, half addrspace(1)* %step_at) {
  %base = load half, half addrspace(1)* %base_at
  %step = load half, half addrspace(1)* %step_at
  %distance = call half @llvm.fabs.f16(half %step)
  %total = fadd half %base, %distance
  store half %total, half addrspace(1)* %total_at
  ret void
}

declare half @llvm.fabs.f16(half)
