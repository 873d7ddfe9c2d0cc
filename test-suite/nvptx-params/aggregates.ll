; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --enable-var-scope "%s"

; Structures and arrays are passed as aligned byte arrays, and their fields are read and written by
; offset.

; The i64 is aligned, so it lies at offset 8 on the way in and the i32 does on the way out.
; CHECK-LABEL: .func (.param .align 8 .b8 func_retval0[16]) flip_entry(
; CHECK-NEXT:  .param .align 8 .b8 flip_entry_param_0[16]
; CHECK-DAG:   ld.param.{{[ub]}}32 [[KEY:%r[0-9]+]], [flip_entry_param_0];
; CHECK-DAG:   ld.param.{{[ub]}}64 [[VALUE:%rd[0-9]+]], [flip_entry_param_0+8];
; CHECK-DAG:   st.param.b64 [func_retval0{{(\+0)?}}], [[VALUE]];
; CHECK-DAG:   st.param.b32 [func_retval0+8], [[KEY]];
define { i64, i32 } @flip_entry({ i32, i64 } %entry) {
  %key = extractvalue { i32, i64 } %entry, 0
  %value = extractvalue { i32, i64 } %entry, 1
  %started = insertvalue { i64, i32 } zeroinitializer, i64 %value, 0
  %flipped = insertvalue { i64, i32 } %started, i32 %key, 1
  ret { i64, i32 } %flipped
}

; Only the last element is loaded. Its offset follows from the declared size.
; CHECK-LABEL: .func (.param .b32 func_retval0) last_element(
; CHECK-NEXT:  .param .align 4 .b8 last_element_param_0[[[#SIZE:mul(5,4)]]]
; CHECK-NOT:   ld.param
; CHECK:       ld.param.{{[ub]}}32 [[LAST:%r[0-9]+]], [last_element_param_0+[[#SIZE-4]]];
; CHECK-NEXT:  st.param.b32 [func_retval0{{(\+0)?}}], [[LAST]];
define i32 @last_element([5 x i32] %row) {
  %last = extractvalue [5 x i32] %row, 4
  ret i32 %last
}
