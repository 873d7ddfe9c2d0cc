; RUN: llc -mtriple=amdgcn -mcpu=verde < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < "%s" | FileCheck --check-prefixes=GCN,GFX10 --enable-var-scope "%s"

; Channels that the shader never reads are taken out of dmask, and the rest are packed into fewer
; registers.

; GCN-LABEL:      {{^}}blue_only:
; GCN:            image_sample v0, v[0:1], s[0:7], s[8:11]
; PRE-GFX10-SAME: dmask:0x4{{$}}
; GFX10-SAME:     dmask:0x4 dim:SQ_RSRC_IMG_2D{{$}}
define amdgpu_ps float @blue_only(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(
      i32 15, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %blue = extractelement <4 x float> %texel, i32 2
  ret float %blue
}

; Green and alpha arrive in neighbouring registers, and are used only after the wait.
; GCN-LABEL:      {{^}}green_minus_alpha:
; GCN:            image_sample v[[[#GREEN:]]:[[#ALPHA:]]], v[0:1], s[0:7], s[8:11]
; PRE-GFX10-SAME: dmask:0xa{{$}}
; GFX10-SAME:     dmask:0xa dim:SQ_RSRC_IMG_2D{{$}}
; GCN-NEXT:       s_waitcnt vmcnt(0)
; GCN-NEXT:       v_sub_f32_e32 v0, v[[#GREEN]], v[[#ALPHA]]
define amdgpu_ps float @green_minus_alpha(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(
      i32 15, float %x, float %y, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %green = extractelement <4 x float> %texel, i32 1
  %alpha = extractelement <4 x float> %texel, i32 3
  %excess = fsub float %green, %alpha
  ret float %excess
}

declare <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
