#pragma once
#include "ascendc/host_api/tiling/template_argument.h"

struct AffineTiling {
    uint32_t count;
};

ASCENDC_TPL_ARGS_DECL(Affine, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(offset, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 30, 10, 20));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                                     ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_FLOAT16),
                                     ASCENDC_TPL_UINT_SEL(offset, ASCENDC_TPL_UI_LIST, 10, 30)));
