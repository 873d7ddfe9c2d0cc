; RUN: llc -mtriple=amdgcn -mcpu=verde < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < "%s" | FileCheck --check-prefixes=GCN,GFX10 --enable-var-scope "%s"

; The coordinates arrive in the wrong order. Before GFX10 they are copied into consecutive
; registers; GFX10 can list any registers, and copies nothing.

; GCN-LABEL:      {{^}}rotated_axes:
; PRE-GFX10-DAG:  v_mov_b32_e32 v[[#SECOND:]], v0
; PRE-GFX10-DAG:  v_mov_b32_e32 v[[#SECOND+1]], v1
; PRE-GFX10-NEXT: image_sample_lz v0, v[2:[[#SECOND+1]]], s[0:7], s[8:11] dmask:0x1{{$}}
; GFX10-NOT:      v_mov_b32
; GFX10:          image_sample_lz v0, [v2, v0, v1], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_3D
define amdgpu_ps float @rotated_axes(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y, float %z) {
  %texel = call float @llvm.amdgcn.image.sample.lz.3d.f32.f32(
      i32 1, float %z, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}

declare float @llvm.amdgcn.image.sample.lz.3d.f32.f32(i32, float, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
