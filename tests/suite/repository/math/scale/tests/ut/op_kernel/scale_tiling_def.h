#pragma once
struct ScaleTilingData {
    float factor;
};
#define GET_TILING_DATA(name, address) ScaleTilingData name = *reinterpret_cast<ScaleTilingData*>(address)
