; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --enable-var-scope "%s"

; Integer arguments are loaded from their own parameter slots, in the right order and at the right
; width, and the result is stored to the return slot. Newer versions of llc write ".b32" for ".u32"
; and drop a "+0" offset.

; CHECK-LABEL: .func (.param .b32 func_retval0) difference(
; CHECK-NEXT:  .param .b32 difference_param_0,
; CHECK-NEXT:  .param .b32 difference_param_1{{$}}
; CHECK-DAG:   ld.param.{{[ub]}}32 [[FROM:%r[0-9]+]], [difference_param_0];
; CHECK-DAG:   ld.param.{{[ub]}}32 [[AMOUNT:%r[0-9]+]], [difference_param_1];
; CHECK:       sub.s32 [[LEFT:%r[0-9]+]], [[FROM]], [[AMOUNT]];
; CHECK-NEXT:  st.param.b32 [func_retval0{{(\+0)?}}], [[LEFT]];
; CHECK-NEXT:  ret;
define i32 @difference(i32 %from, i32 %amount) {
  %left = sub i32 %from, %amount
  ret i32 %left
}

; Arguments that are not used are declared but never loaded.
; CHECK-LABEL:   .func (.param .b64 func_retval0) last_of_three(
; CHECK-COUNT-3: .param .b64 last_of_three_param_{{[0-2]}}
; CHECK-NOT:     ld.param
; CHECK:         ld.param.{{[ub]}}64 [[LAST:%rd[0-9]+]], [last_of_three_param_2];
; CHECK-NEXT:    st.param.b64 [func_retval0{{(\+0)?}}], [[LAST]];
define i64 @last_of_three(i64 %first, i64 %second, i64 %last) {
  ret i64 %last
}
