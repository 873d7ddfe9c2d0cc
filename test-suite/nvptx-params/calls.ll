; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --enable-var-scope "%s"

; A caller stores each argument to a slot of its own before the call, and loads the result
; afterwards. The arguments change places on the way, so a mix-up of slots shows.

; CHECK-LABEL: .func (.param .b64 func_retval0) forward(
; CHECK-DAG:   ld.param.{{[ub]}}64 [[SEED:%rd[0-9]+]], [forward_param_0];
; CHECK-DAG:   ld.param.{{[ub]}}32 [[ROUNDS:%r[0-9]+]], [forward_param_1];
; CHECK-DAG:   .param .b32 param0;
; CHECK-DAG:   .param .b64 param1;
; CHECK-DAG:   .param .b64 retval0;
; CHECK-DAG:   st.param.b32 [param0{{(\+0)?}}], [[ROUNDS]];
; CHECK-DAG:   st.param.b64 [param1{{(\+0)?}}], [[SEED]];
; Older versions of llc break the call over several lines.
; CHECK:       call.uni (retval0),{{[[:space:]]+}}scramble,
; CHECK:       ld.param.b64 [[HASH:%rd[0-9]+]], [retval0{{(\+0)?}}];
; CHECK:       st.param.b64 [func_retval0{{(\+0)?}}], [[HASH]];
define i64 @forward(i64 %seed, i32 %rounds) {
  %hash = call i64 @scramble(i32 %rounds, i64 %seed)
  ret i64 %hash
}

declare i64 @scramble(i32, i64)
