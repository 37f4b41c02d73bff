"""Our headers, and stand-ins for the vendor's other ones."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

INCLUDE = Path(__file__).parent / "include"
PRELUDE = INCLUDE / "ascendrun" / "prelude.h"
LAUNCHER_GAP = "__ascendrun_launcher__"  # the rewriter declares the function here, once it has seen the kernel
_LAUNCHER = """#include <acl/acl.h>
#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif
{gap}("{kernel}");
"""

# Which of ours stands in for a vendor header. With none, the header is empty and using its names is refused.
_STAND_INS = {
    "acl/acl.h": "acl/*",
    "aclnn/opdev/op_errno.h": "opdev/op_errno.h",
    "aclnn/opdev/fp16_t.h": "opdev/fp16_t.h",
    "aclnn/opdev/bfloat16.h": "opdev/bfloat16.h",
    "aclnn/aclnn_base.h": "aclnn/* aclnnop/* aclnn_*.h",
    "ascendrun/matmul_registration.h": "matmul_intf.h */matmul_intf.h",
    "ascendrun/matmul.h": """
        */matmul/matmul.h */matmul/matmul_client.h */matmul/matmul_config.h */matmul/tiling.h */matmul/constant_tiling.h
    """,
    "tiling/tiling_api.h": """
        tiling/*_tiling*.h tiling/*/*_tiling*.h tiling_api.h adv_api/*tiling*.h lib/*tiling*.h utils/tiling/*
        platform/*_ascendc.h platform/soc_spec.h platform/platform_info*.h platform_ascendc.h graph/tensor.h
    """,
    "kernel_operator.h": """
        basic_api/* adv_api/* c_api/* simt_api/* tensor_api/* aicpu_api/* interface/kernel_* impl/*_api/*
        lib/*_intf.h lib/*/*.h utils/base/* utils/debug/* utils/std/* utils/common_types.h
        kernel_*_intf.h kernel_operator_*.h kernel_struct_*.h kernel_tensor.h kernel_tpipe.h kernel_type.h
        kernel_common.h kernel_base_types.h kernel_utils.h kernel_log.h kernel_macros.h kernel_event.h
        op_kernel/platform_util.h op_kernel/math_util.h op_frame/elemwise_frame.h core_mng/roc/* reg_compute/*
        impl/dav_*/* impl/kernel_* impl/utils/* inner_interface/* dav_*/kernel_* include/*_api/* include/utils/*
        kernel_*_impl.h kernel_tensor_base.h kernel_tpipe_base.h kernel_utils_*.h utils/kernel_* kernel_reg.h
        kernel_scalar.h kernel_scalar_convert.h kernel_check.h kernel_check_util.h kernel_pop_stack_buffer.h
        kernel_prof_trace.h kernel_type_conversion_utils.h kernel_npu_debug.h kernel_api.h
    """,
    "ascendrun/secure_library.h": "securec.h",
    "tikicpulib.h": "stub_def.h stub_fun.h kern_fwk.h",
    "": """
        cpu_debug_launch.h
        register/* graph/* ge/* exe_graph/* ascendc/host_api/* utils/context/* utils/log/* hccl/* atvoss/*
    """,
}


def is_own_header(file: str) -> bool:
    return file.startswith(f"{INCLUDE}/")


def stand_in_for(header: str) -> str | None:
    """The text that replaces a vendor header, or None if the vendor has no such header."""
    if launched := re.fullmatch(r"aclrtlaunch_(\w+)\.h", header):
        return _LAUNCHER.format(gap=LAUNCHER_GAP, kernel=launched[1])
    if ".." not in Path(header).parts:
        for own, patterns in _STAND_INS.items():
            if any(fnmatchcase(header, pattern) for pattern in patterns.split()):
                return f"#include <{own}>\n" if own else "\n"
    return None
