; RUN: llc -mtriple=amdgcn -mcpu=tonga < "%s" | FileCheck --check-prefixes=GCN,UNPACKED --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx810 < "%s" | FileCheck --check-prefixes=GCN,PACKED --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,PACKED --enable-var-scope "%s"

; Four halves come back in four registers on Tonga, which then packs them, and in two from GFX8.1
; on. Versions of llc pack with different instructions.

; GCN-LABEL:     {{^}}half_colour:
; UNPACKED:      image_sample_lz v[0:3], v[0:1], s[0:7], s[8:11] dmask:0xf d16
; UNPACKED:      {{v_or_b32_sdwa|v_perm_b32}} v0, v0, v1
; UNPACKED-NEXT: {{v_or_b32_sdwa|v_perm_b32}} v1, v2, v3
; PACKED:        image_sample_lz v[0:1], v[0:1], s[0:7], s[8:11] dmask:0xf d16
; PACKED-NEXT:   s_waitcnt vmcnt(0)
; GCN-NEXT:      ; return to shader
define amdgpu_ps <2 x float> @half_colour(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y) {
  %texel = call <4 x half> @llvm.amdgcn.image.sample.lz.2d.v4f16.f32(
      i32 15, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %words = bitcast <4 x half> %texel to <2 x float>
  ret <2 x float> %words
}

declare <4 x half> @llvm.amdgcn.image.sample.lz.2d.v4f16.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
