; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,WAVE64 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < "%s" | FileCheck --check-prefixes=GCN,WAVE32 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 -mattr=+wavefrontsize64 < "%s" | FileCheck --check-prefixes=GCN,WAVE64 --enable-var-scope "%s"

; A sample that picks its own mip level needs the coordinates of all four pixels of a quad, so the
; helper lanes are switched on first. The lane mask is as wide as the wave.

; GCN-LABEL:   {{^}}automatic_level:
; WAVE64:      s_mov_b64 [[LIVE:s\[[0-9]+:[0-9]+\]]], exec{{$}}
; WAVE64-NEXT: s_wqm_b64 exec, exec
; WAVE64:      s_and_b64 exec, exec, [[LIVE]]
; WAVE32:      s_mov_b32 [[LIVE:s[0-9]+]], exec_lo
; WAVE32-NEXT: s_wqm_b32 exec_lo, exec_lo
; WAVE32:      s_and_b32 exec_lo, exec_lo, [[LIVE]]
; GCN-NEXT:    image_sample v[0:3], v[0:1], s[0:7], s[8:11] dmask:0xf
define amdgpu_ps <4 x float> @automatic_level(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(
      i32 15, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}

; With the level given, the mask is left alone.
; GCN-LABEL: {{^}}chosen_level:
; GCN-NOT:   exec
; GCN:       image_sample_l v[0:3], v[0:2], s[0:7], s[8:11] dmask:0xf
define amdgpu_ps <4 x float> @chosen_level(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y, float %level) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.l.2d.v4f32.f32(
      i32 15, float %x, float %y, float %level, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}

declare <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare <4 x float> @llvm.amdgcn.image.sample.l.2d.v4f32.f32(i32, float, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
