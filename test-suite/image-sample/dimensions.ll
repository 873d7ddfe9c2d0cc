; RUN: llc -mtriple=amdgcn -mcpu=verde < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < "%s" | FileCheck --check-prefixes=GCN,PRE-GFX10 --enable-var-scope "%s"
; RUN: llc -mtriple=amdgcn -mcpu=gfx1010 < "%s" | FileCheck --check-prefixes=GCN,GFX10 --enable-var-scope "%s"

; The image's shape decides how many address registers a sample reads. GFX10 names the shape in the
; instruction; earlier processors only flag layered images, with "da".

; GCN-LABEL:      {{^}}gradient:
; GCN:            image_sample v[0:3], v0, s[0:7], s[8:11]
; PRE-GFX10-SAME: dmask:0xf{{$}}
; GFX10-SAME:     dmask:0xf dim:SQ_RSRC_IMG_1D{{$}}
define amdgpu_ps <4 x float> @gradient(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(
      i32 15, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}

; GCN-LABEL:      {{^}}fog_volume:
; GCN:            image_sample v[0:3], v[0:2], s[0:7], s[8:11]
; PRE-GFX10-SAME: dmask:0xf{{$}}
; GFX10-SAME:     dmask:0xf dim:SQ_RSRC_IMG_3D{{$}}
define amdgpu_ps <4 x float> @fog_volume(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y, float %z) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.3d.v4f32.f32(
      i32 15, float %x, float %y, float %z, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}

; GCN-LABEL:      {{^}}sky_box:
; GCN:            image_sample v[0:3], v[0:2], s[0:7], s[8:11]
; PRE-GFX10-SAME: dmask:0xf da{{$}}
; GFX10-SAME:     dmask:0xf dim:SQ_RSRC_IMG_CUBE{{$}}
define amdgpu_ps <4 x float> @sky_box(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %x, float %y, float %face) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.cube.v4f32.f32(
      i32 15, float %x, float %y, float %face, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}

declare <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(i32, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare <4 x float> @llvm.amdgcn.image.sample.3d.v4f32.f32(i32, float, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare <4 x float> @llvm.amdgcn.image.sample.cube.v4f32.f32(i32, float, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
