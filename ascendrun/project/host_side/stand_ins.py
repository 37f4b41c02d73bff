"""Which of our host headers stands in for each of the vendor's."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

# The operator libraries' headers are included under many prefixes, so these go by the file's name.
_PREFIXES = ". util log base op_host op_host/util op_common/*"
_BY_NAME = {
    "log.h": "log.h error_code.h err_msg.h opbase_export.h",
    "base_math.h": "math_util.h",
    "base_shapes.h": "shape_util.h",
    "base_inference.h": "infershape_elewise_util.h infershape_broadcast_util.h infershape_reduce_util.h",
    "base_values.h": "const_util.h",
    "base_platform.h": "platform_util.h",
    "base_tiling_util.h": "tiling_base_util.h",
    "base_tiling_class.h": "tiling_base_class.h",
    "base_halves.h": "fp16.h bfloat16.h",
}
# The first that fits counts.
_BY_PATH = {
    "template_key.h": "*tiling/template_argument.h template_argument.h",
    "prototype.h": "graph/operator_reg.h",
    "platform_info.h": "platform/platform_info*.h",
    "atvoss.h": "atvoss/* op_common/atvoss/*",
    "core.h": """
        register/* graph/* exe_graph/* runtime/*_context.h runtime/*shape.h runtime/tensor.h runtime/*_vector.h
        runtime/runtime_attrs.h runtime/storage_format.h runtime/tiling_data.h external/* ge_common/* ge/*
        platform/soc_spec.h *platform_ascendc.h securec.h securectype.h utils/extern_math_util.h
    """,
    "library_structs.h": "kernel_tiling/kernel_tiling.h",
    "library_tiling.h": "tiling_api.h tiling/*tiling*.h lib/*tiling*.h adv_api/*tiling*.h",
    "log.h": "toolchain/slog.h slog.h dlog_pub.h base/dlog_pub.h",
    # A source that only includes one of these builds, and using its names is refused.
    "link.h": "opdev/* aclnn/* aclnn_kernels/* acl/* runtime/*.h hccl/* nlohmann/*",
}


def own_header_for(name: str) -> str | None:
    path = PurePosixPath(name)
    if _fits(str(path.parent), _PREFIXES):
        for own, names in _BY_NAME.items():
            if path.name in names.split():
                return own
    return next((own for own, patterns in _BY_PATH.items() if _fits(name, patterns)), None)


def _fits(name: str, patterns: str) -> bool:
    is_inside = ".." not in name.split("/") and not name.startswith("/")
    return is_inside and any(fnmatchcase(name, pattern) for pattern in patterns.split())
