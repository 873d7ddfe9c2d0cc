; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_50 < "%s" | FileCheck --check-prefixes=CHECK,SM50 --enable-var-scope "%s"
; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --check-prefixes=CHECK,SM60 --enable-var-scope "%s"

; Floating-point arguments and results keep their width. sm_60 subtracts halves directly, while
; sm_50 has to go through single precision. Register classes differ between versions of llc, so the
; captures take any.

; CHECK-LABEL: .func (.param .b64 func_retval0) to_double(
; CHECK-NEXT:  .param .b32 to_double_param_0
; CHECK:       ld.param.{{[fb]}}32 [[SINGLE:%[a-z]+[0-9]+]], [to_double_param_0];
; CHECK-NEXT:  cvt.f64.f32 [[WIDE:%[a-z]+[0-9]+]], [[SINGLE]];
; CHECK-NEXT:  st.param.{{[fb]}}64 [func_retval0{{(\+0)?}}], [[WIDE]];
define double @to_double(float %single) {
  %double = fpext float %single to double
  ret double %double
}

; CHECK-LABEL: half_gap(
; CHECK-DAG:   ld.param.b16 [[FAR:%[a-z]+[0-9]+]], [half_gap_param_0];
; CHECK-DAG:   ld.param.b16 [[NEAR:%[a-z]+[0-9]+]], [half_gap_param_1];
; SM50-DAG:    cvt.f32.f16 [[FAR32:%[a-z]+[0-9]+]], [[FAR]];
; SM50-DAG:    cvt.f32.f16 [[NEAR32:%[a-z]+[0-9]+]], [[NEAR]];
; SM50:        sub.rn.f32 [[GAP32:%[a-z]+[0-9]+]], [[FAR32]], [[NEAR32]];
; SM50-NEXT:   cvt.rn.f16.f32 [[GAP:%[a-z]+[0-9]+]], [[GAP32]];
; SM60-NEXT:   sub.rn.f16 [[GAP:%[a-z]+[0-9]+]], [[FAR]], [[NEAR]];
; CHECK-NEXT:  st.param.b16 [func_retval0{{(\+0)?}}], [[GAP]];
define half @half_gap(half %far, half %near) {
  %gap = fsub half %far, %near
  ret half %gap
}
