// Two helpers that repositories also define for themselves, so they come only with their own header.
#pragma once
#include "core.h"

namespace Ops::Base {

template <typename Context>
auto IsRegbaseSocVersion(const Context* context) -> decltype(context->GetPlatformInfo(), true)
{
    return platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape one = {1};
    return shape.IsScalar() ? one : shape;
}

}  // namespace Ops::Base
