; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --enable-var-scope "%s"

; Vectors move through parameter space in pieces of up to 16 bytes. Each function reorders its
; lanes, and the captures follow every lane from its load to its store.

; CHECK-LABEL: .func (.param .align 16 .b8 func_retval0[16]) reverse(
; CHECK:       ld.param.v4.{{[ub]}}32 {[[X:%r[0-9]+]], [[Y:%r[0-9]+]], [[Z:%r[0-9]+]], [[W:%r[0-9]+]]}, [reverse_param_0];
; CHECK-NEXT:  st.param.v4.b32 [func_retval0{{(\+0)?}}], {[[W]], [[Z]], [[Y]], [[X]]};
define <4 x i32> @reverse(<4 x i32> %lanes) {
  %reversed = shufflevector <4 x i32> %lanes, <4 x i32> %lanes, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %reversed
}

; Three lanes are a pair and a scalar. The padding after them is left alone.
; CHECK-LABEL: .func (.param .align 16 .b8 func_retval0[16]) rotate(
; CHECK-DAG:   ld.param.v2.{{[ub]}}32 {[[X:%r[0-9]+]], [[Y:%r[0-9]+]]}, [rotate_param_0];
; CHECK-DAG:   ld.param.{{[ub]}}32 [[Z:%r[0-9]+]], [rotate_param_0+8];
; CHECK-DAG:   st.param.v2.b32 [func_retval0{{(\+0)?}}], {[[Y]], [[Z]]};
; CHECK-DAG:   st.param.b32 [func_retval0+8], [[X]];
; CHECK-NEXT:  ret;
define <3 x i32> @rotate(<3 x i32> %lanes) {
  %rotated = shufflevector <3 x i32> %lanes, <3 x i32> %lanes, <3 x i32> <i32 1, i32 2, i32 0>
  ret <3 x i32> %rotated
}

; Thirty-two bytes take two loads and two stores.
; CHECK-LABEL: .func (.param .align 32 .b8 func_retval0[32]) swap_halves(
; CHECK-DAG:   ld.param.v2.{{[ub]}}64 [[FRONT:\{%rd[0-9]+, %rd[0-9]+\}]], [swap_halves_param_0];
; CHECK-DAG:   ld.param.v2.{{[ub]}}64 [[BACK:\{%rd[0-9]+, %rd[0-9]+\}]], [swap_halves_param_0+16];
; CHECK-DAG:   st.param.v2.b64 [func_retval0{{(\+0)?}}], [[BACK]];
; CHECK-DAG:   st.param.v2.b64 [func_retval0+16], [[FRONT]];
define <4 x i64> @swap_halves(<4 x i64> %lanes) {
  %swapped = shufflevector <4 x i64> %lanes, <4 x i64> %lanes, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
  ret <4 x i64> %swapped
}
