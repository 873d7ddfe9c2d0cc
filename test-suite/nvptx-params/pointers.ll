; RUN: llc -mtriple=nvptx-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --check-prefixes=CHECK,PTX32 --enable-var-scope "%s"
; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --check-prefixes=CHECK,PTX64 --enable-var-scope "%s"

; A pointer parameter is as wide as the target's addresses, in a device function and in a kernel.

; PTX32: .address_size 32
; PTX64: .address_size 64

; CHECK-LABEL: skip_three(
; PTX32-NEXT:  .param .b32 skip_three_param_0
; PTX32:       ld.param.{{[ub]}}32 [[START:%r[0-9]+]], [skip_three_param_0];
; PTX32-NEXT:  add.s32 [[FOURTH:%r[0-9]+]], [[START]], 12;
; PTX32-NEXT:  st.param.b32 [func_retval0{{(\+0)?}}], [[FOURTH]];
; PTX64-NEXT:  .param .b64 skip_three_param_0
; PTX64:       ld.param.{{[ub]}}64 [[START:%rd[0-9]+]], [skip_three_param_0];
; PTX64-NEXT:  add.s64 [[FOURTH:%rd[0-9]+]], [[START]], 12;
; PTX64-NEXT:  st.param.b64 [func_retval0{{(\+0)?}}], [[FOURTH]];
define i32* @skip_three(i32* %start) {
  %fourth = getelementptr i32, i32* %start, i32 3
  ret i32* %fourth
}

; A kernel has no return slot.
; CHECK-LABEL: .entry publish(
; PTX32-DAG:   ld.param.{{[ub]}}32 [[SLOT:%r[0-9]+]], [publish_param_0];
; PTX64-DAG:   ld.param.{{[ub]}}64 [[SLOT:%rd[0-9]+]], [publish_param_0];
; CHECK-DAG:   ld.param.{{[ub]}}32 [[SCORE:%r[0-9]+]], [publish_param_1];
; CHECK:       st.global.{{[ub]}}32 [[[SLOT]]], [[SCORE]];
; CHECK-NOT:   func_retval0
define ptx_kernel void @publish(i32 addrspace(1)* %slot, i32 %score) {
  store i32 %score, i32 addrspace(1)* %slot
  ret void
}
