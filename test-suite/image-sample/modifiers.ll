; RUN: llc -mtriple=amdgcn -mcpu=verde < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < "%s" | FileCheck --check-prefixes=GCN,GFX10 --enable-var-scope "%s"

; A texel offset and a depth to compare with change the opcode. Addressing and cache policy become
; flags.

; The offset and the depth come before the coordinates, making four address registers.
; GCN-LABEL:      {{^}}shadow_tap:
; GCN-NOT:        v_mov_b32
; GCN:            image_sample_c_o v0, v[0:3], s[0:7], s[8:11]
; PRE-GFX10-SAME: dmask:0x1{{$}}
; GFX10-SAME:     dmask:0x1 dim:SQ_RSRC_IMG_2D{{$}}
define amdgpu_ps float @shadow_tap(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 %offset, float %depth, float %x, float %y) {
  %texel = call float @llvm.amdgcn.image.sample.c.o.2d.f32.f32(
      i32 1, i32 %offset, float %depth, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}

; GCN-LABEL:      {{^}}streamed_pixel:
; GCN:            image_sample_lz v[0:3], v[0:1], s[0:7], s[8:11]
; PRE-GFX10-SAME: dmask:0xf unorm glc slc{{$}}
; GFX10-SAME:     dmask:0xf dim:SQ_RSRC_IMG_2D unorm glc slc{{$}}
define amdgpu_ps <4 x float> @streamed_pixel(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(
      i32 15, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 true, i32 0, i32 3)
  ret <4 x float> %texel
}

declare float @llvm.amdgcn.image.sample.c.o.2d.f32.f32(i32, i32, float, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare <4 x float> @llvm.amdgcn.image.sample.lz.2d.v4f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
