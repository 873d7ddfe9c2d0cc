; RUN: llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_60 < "%s" | FileCheck --enable-var-scope "%s"

; Integers narrower than 32 bits travel in 32-bit slots. The load reads only the bits that count.

; The load itself extends the sign.
; CHECK-LABEL: .func (.param .b32 func_retval0) widen_signed(
; CHECK-NEXT:  .param .b32 widen_signed_param_0
; CHECK:       ld.param.s16 [[WIDE:%r[0-9]+]], [widen_signed_param_0];
; CHECK-NEXT:  st.param.b32 [func_retval0{{(\+0)?}}], [[WIDE]];
define i32 @widen_signed(i16 signext %level) {
  %wide = sext i16 %level to i32
  ret i32 %wide
}

; A byte lands in a 16-bit register, the narrowest that PTX has.
; CHECK-LABEL: .func (.param .b32 func_retval0) widen_unsigned(
; CHECK-NEXT:  .param .b32 widen_unsigned_param_0
; CHECK:       ld.param.{{[ub]}}8 [[BYTE:%rs[0-9]+]], [widen_unsigned_param_0];
; CHECK-NEXT:  cvt.u32.u16 [[WIDE:%r[0-9]+]], [[BYTE]];
; CHECK-NEXT:  st.param.b32 [func_retval0{{(\+0)?}}], [[WIDE]];
define i32 @widen_unsigned(i8 zeroext %level) {
  %wide = zext i8 %level to i32
  ret i32 %wide
}

; A predicate cannot be stored, so it is returned as 1 or 0.
; CHECK-LABEL: .func (.param .b32 func_retval0) is_below(
; CHECK-DAG:   ld.param.{{[ub]}}32 [[VALUE:%r[0-9]+]], [is_below_param_0];
; CHECK-DAG:   ld.param.{{[ub]}}32 [[LIMIT:%r[0-9]+]], [is_below_param_1];
; CHECK:       setp.lt.s32 [[BELOW:%p[0-9]+]], [[VALUE]], [[LIMIT]];
; CHECK-NEXT:  selp.{{[ub]}}32 [[FLAG:%r[0-9]+]], 1, 0, [[BELOW]];
; CHECK-NEXT:  st.param.b32 [func_retval0{{(\+0)?}}], [[FLAG]];
define zeroext i1 @is_below(i32 %value, i32 %limit) {
  %below = icmp slt i32 %value, %limit
  ret i1 %below
}
